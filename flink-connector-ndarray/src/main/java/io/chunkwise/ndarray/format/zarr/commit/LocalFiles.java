package io.chunkwise.ndarray.format.zarr.commit;

import io.chunkwise.core.io.Storage;

import org.apache.flink.core.fs.Path;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * A store on a mounted file system. Flink's own class is not used: its rename unlinks the target
 * first, its exclusive create is only a check, and its delete follows links.
 */
final class LocalFiles extends StoreFiles {

    LocalFiles(Storage storage, Path root) {
        super(storage, root);
    }

    @Override
    public List<Listed> list(String folder) throws IOException {
        List<Listed> entries = new ArrayList<>();
        try (DirectoryStream<java.nio.file.Path> children =
                Files.newDirectoryStream(file(folder))) {
            for (java.nio.file.Path child : children) {
                entries.add(
                        new Listed(
                                child.getFileName().toString(),
                                Files.isDirectory(child, LinkOption.NOFOLLOW_LINKS)));
            }
        } catch (NoSuchFileException e) {
            return List.of();
        }
        return entries;
    }

    @Override
    void write(String key, Content content) throws IOException {
        try (OutputStream out =
                Files.newOutputStream(withFolder(key), StandardOpenOption.CREATE_NEW)) {
            content.writeTo(out);
        }
    }

    @Override
    void sync(String key) throws IOException {
        try (FileChannel channel = FileChannel.open(file(key), StandardOpenOption.WRITE)) {
            channel.force(false);
        }
    }

    @Override
    boolean replacesAtomically() {
        return true;
    }

    @Override
    void move(String from, String to) throws IOException {
        Files.move(file(from), withFolder(to), StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    boolean moveIfAbsent(String from, String to) throws IOException {
        try {
            try {
                Files.createLink(withFolder(to), file(from));
            } catch (FileSystemException | UnsupportedOperationException e) {
                // The target exists, which this reports too, or the volume has no hard links.
                Files.move(file(from), file(to));
            }
        } catch (FileAlreadyExistsException e) {
            return false;
        }
        Files.deleteIfExists(file(from));
        return true;
    }

    @Override
    void delete(String key) throws IOException {
        if (Files.isDirectory(file(key), LinkOption.NOFOLLOW_LINKS)) {
            for (Listed entry : list(key)) {
                delete(key + "/" + entry.name());
            }
        }
        Files.deleteIfExists(file(key));
    }

    @Override
    void forEach(Collection<String> keys, Action action) throws IOException {
        for (String key : keys) {
            action.run(key);
        }
    }

    private java.nio.file.Path file(String key) throws IOException {
        return new File(path(key).getPath()).toPath();
    }

    private java.nio.file.Path withFolder(String key) throws IOException {
        java.nio.file.Path file = file(key);
        java.nio.file.Path folder = requireNonNull(file.getParent());
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(folder);
        }
        return file;
    }
}
