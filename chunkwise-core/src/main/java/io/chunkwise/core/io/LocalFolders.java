package io.chunkwise.core.io;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;

/** Lists local folders. Flink's listing fails on a name with a colon, and on a file that goes. */
final class LocalFolders {

    private LocalFolders() {}

    static List<FileStatus> list(Path folder) throws IOException {
        List<FileStatus> entries = new ArrayList<>();
        try (DirectoryStream<java.nio.file.Path> files =
                Files.newDirectoryStream(new File(folder.getPath()).toPath().toAbsolutePath())) {
            for (java.nio.file.Path file : files) {
                // A dangling link is listed, so that reading it fails by name.
                BasicFileAttributes found = attributes(file);
                found = found != null ? found : attributes(file, LinkOption.NOFOLLOW_LINKS);
                if (found != null) {
                    Path path = new Path(new URI("file", null, file.toString(), null));
                    entries.add(
                            new PlainStatus(
                                    path,
                                    found.size(),
                                    found.lastModifiedTime().toMillis(),
                                    found.isDirectory()));
                }
            }
        } catch (IOException | DirectoryIteratorException | URISyntaxException e) {
            throw new IOException(folder + ": the folder cannot be listed: " + e, e);
        }
        return entries;
    }

    private static @Nullable BasicFileAttributes attributes(
            java.nio.file.Path file, LinkOption... options) throws IOException {
        try {
            return Files.readAttributes(file, BasicFileAttributes.class, options);
        } catch (NoSuchFileException e) {
            return null;
        }
    }
}
