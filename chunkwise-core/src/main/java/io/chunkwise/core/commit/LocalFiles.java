package io.chunkwise.core.commit;

import io.chunkwise.core.io.Storage;

import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.local.LocalFileSystem;
import org.apache.flink.util.function.ThrowingConsumer;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * A table on a mounted file system. Flink's own operations are not used: its rename unlinks the
 * target first, its exclusive create is only a check, and its delete follows links.
 */
final class LocalFiles extends StoreFiles {

    private final LocalFileSystem fileSystem;

    LocalFiles(Storage storage, org.apache.flink.core.fs.Path root) throws IOException {
        super(storage, root);
        this.fileSystem = (LocalFileSystem) FileSystem.getUnguardedFileSystem(root.toUri());
    }

    @Override
    public List<FolderEntry> list(String folder) throws IOException {
        List<FolderEntry> entries = new ArrayList<>();
        try (DirectoryStream<Path> children = Files.newDirectoryStream(file(folder))) {
            for (Path child : children) {
                entries.add(
                        new FolderEntry(
                                child.getFileName().toString(),
                                Files.isDirectory(child, LinkOption.NOFOLLOW_LINKS),
                                child.toFile().lastModified()));
            }
        } catch (NoSuchFileException | NotDirectoryException e) {
            return List.of();
        }
        return entries;
    }

    @Override
    public void sync(String key) throws IOException {
        try (FileChannel channel = FileChannel.open(file(key), StandardOpenOption.WRITE)) {
            channel.force(false);
        }
    }

    @Override
    public boolean move(String from, String to) throws IOException {
        try {
            Files.move(file(from), withFolder(to), StandardCopyOption.ATOMIC_MOVE);
            return true;
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    @Override
    public void delete(String key) throws IOException {
        if (Files.isDirectory(file(key), LinkOption.NOFOLLOW_LINKS)) {
            for (FolderEntry entry : list(key)) {
                delete(key + "/" + entry.name());
            }
        }
        deleteOne(key);
    }

    @Override
    OutputStream create(String key) throws IOException {
        return Files.newOutputStream(withFolder(key), StandardOpenOption.CREATE_NEW);
    }

    @Override
    boolean moveIfAbsent(String from, String to) throws IOException {
        Path source = file(from);
        Path target = withFolder(to);
        try {
            try {
                Files.createLink(target, source);
            } catch (FileSystemException | UnsupportedOperationException e) {
                // The volume may have no hard links. If the cause is a missing source or an
                // existing target instead, the move reports that too.
                Files.move(source, target);
            }
        } catch (FileAlreadyExistsException | NoSuchFileException e) {
            return false;
        }
        deleteOne(from);
        return true;
    }

    @Override
    void deleteOne(String key) throws IOException {
        try {
            Files.deleteIfExists(file(key));
        } catch (FileSystemException e) {
            // Two failures are expected: a folder that is not empty, and a key whose parent is a
            // file.
            if (Files.exists(file(key), LinkOption.NOFOLLOW_LINKS)
                    && !(e instanceof DirectoryNotEmptyException)) {
                throw e;
            }
        }
    }

    @Override
    boolean checkTarget(String key, Set<String> removed) throws IOException {
        Path target = file(key);
        Path base = file("");
        Path folder = requireNonNull(target.getParent());
        while (!Files.exists(folder, LinkOption.NOFOLLOW_LINKS)) {
            folder = requireNonNull(folder.getParent());
        }
        if (!(Files.isDirectory(folder) && Files.isWritable(folder))
                && !removed.contains(base.relativize(folder).toString())) {
            throw new IOException(target + ": " + folder + " is no folder that can be written to");
        }
        if (Files.isDirectory(target, LinkOption.NOFOLLOW_LINKS)) {
            try (Stream<Path> inside = Files.walk(target)) {
                if (inside.anyMatch(
                                file ->
                                        !Files.isDirectory(file)
                                                && !removed.contains(
                                                        base.relativize(file).toString()))
                        || list(key).isEmpty()) {
                    throw new IOException(target + ": a folder is in the place of this file");
                }
            }
        }
        return Files.exists(target, LinkOption.NOFOLLOW_LINKS);
    }

    @Override
    void forEach(Collection<String> keys, ThrowingConsumer<String, IOException> action)
            throws IOException {
        for (String key : keys) {
            action.accept(key);
        }
    }

    private Path file(String key) throws IOException {
        return fileSystem.pathToFile(path(key)).toPath();
    }

    private Path withFolder(String key) throws IOException {
        Path file = file(key);
        Path folder = requireNonNull(file.getParent());
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(folder);
        }
        return file;
    }
}
