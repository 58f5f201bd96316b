package io.chunkwise.core.io;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

/**
 * Files on this machine. Flink's own local file system is not used, because its listing fails on a
 * name with a colon and on a file that is deleted meanwhile.
 */
enum LocalBackend implements Backend {
    INSTANCE;

    @Override
    public boolean isRemote() {
        return false;
    }

    @Override
    public boolean hasFolders() {
        return true;
    }

    @Override
    public boolean isWritable() {
        return true;
    }

    @Override
    public @Nullable PlainStatus status(Path path) throws IOException {
        BasicFileAttributes found = attributesIfExists(toNioPath(path));
        return found == null ? null : status(path, found);
    }

    private static PlainStatus status(Path path, BasicFileAttributes found) {
        return new PlainStatus(path, versionOf(found), found.isDirectory());
    }

    /** Named pipes, sockets and devices are left out: they hold no data, and a pipe would block. */
    @Override
    public List<FileStatus> list(Path folder) throws IOException {
        List<FileStatus> entries = new ArrayList<>();
        try (DirectoryStream<java.nio.file.Path> files =
                Files.newDirectoryStream(toNioPath(folder))) {
            for (java.nio.file.Path file : files) {
                // A dangling link is listed, so that reading it fails by name.
                BasicFileAttributes found = attributes(file);
                found = found != null ? found : attributes(file, LinkOption.NOFOLLOW_LINKS);
                if (found != null && !found.isOther()) {
                    entries.add(
                            status(new Path(new URI("file", null, file.toString(), null)), found));
                }
            }
        } catch (IOException | DirectoryIteratorException | URISyntaxException e) {
            throw new IOException(e.toString(), e);
        }
        return entries;
    }

    @Override
    public FileInput open(Path path) throws IOException {
        java.nio.file.Path file = toNioPath(path);
        for (int attempt = 1; ; attempt++) {
            BasicFileAttributes found = attributesIfExists(file);
            if (found == null) {
                throw new FileNotFoundException();
            }
            if (!found.isRegularFile()) {
                throw new IOException(
                        found.isDirectory() ? "it is a folder" : "it is not a regular file");
            }
            try {
                return new LocalInput(file);
            } catch (FileNotFoundException e) {
                // java.io also throws this for a denied permission and for too many open files. The
                // second attempt tells those from a file that was just deleted.
                if (attempt == 2) {
                    throw new IOException(e.getMessage(), e);
                }
            }
        }
    }

    /** Returns null if the file is gone. */
    static @Nullable FileVersion currentVersion(java.nio.file.Path file) throws IOException {
        BasicFileAttributes found = attributes(file);
        return found == null ? null : versionOf(found);
    }

    private static FileVersion versionOf(BasicFileAttributes found) {
        return new FileVersion(
                found.size(),
                found.lastModifiedTime().toMillis(),
                "",
                found.fileKey() + "@" + found.lastModifiedTime().to(NANOSECONDS));
    }

    /** Returns null only if nothing exists at the path. A link whose target is gone is an error. */
    private static @Nullable BasicFileAttributes attributesIfExists(java.nio.file.Path file)
            throws IOException {
        BasicFileAttributes found = attributes(file);
        if (found != null) {
            return found;
        }
        for (java.nio.file.Path at = file; at != null; at = at.getParent()) {
            BasicFileAttributes nearest = attributes(at, LinkOption.NOFOLLOW_LINKS);
            if (nearest != null) {
                if (nearest.isSymbolicLink() && !Files.exists(at)) {
                    throw new IOException("the link " + at + " leads nowhere");
                }
                break;
            }
        }
        return null;
    }

    private static @Nullable BasicFileAttributes attributes(
            java.nio.file.Path file, LinkOption... options) throws IOException {
        try {
            return Files.readAttributes(file, BasicFileAttributes.class, options);
        } catch (NoSuchFileException e) {
            return null;
        } catch (AccessDeniedException e) {
            throw new IOException("permission denied", e);
        } catch (FileSystemException e) {
            throw new IOException(e.getReason(), e);
        }
    }

    private static java.nio.file.Path toNioPath(Path path) {
        return new File(path.getPath()).toPath().toAbsolutePath();
    }
}
