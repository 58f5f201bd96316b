package io.chunkwise.ndarray.sink;

import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * A folder that behaves as an object store at its worst: a rename is a copy and then a delete, and
 * works neither on a folder nor over a file. A hook runs before each change, and may fail it.
 */
public final class ObjectStore implements AutoCloseable {

    private static final List<ObjectStore> ALL = new CopyOnWriteArrayList<>();

    private final String folder;
    private volatile Hook hook = change -> {};

    /** Sees the store between two changes. */
    @FunctionalInterface
    interface Hook {
        void before(String change) throws IOException;
    }

    ObjectStore(java.nio.file.Path folder) {
        this.folder = folder.toAbsolutePath().toString();
        ALL.add(this);
    }

    String path() {
        return "objects:" + folder;
    }

    void beforeEachChange(Hook newHook) {
        hook = newHook;
    }

    @Override
    public void close() {
        ALL.remove(this);
    }

    private static void announce(String verb, Path file) throws IOException {
        for (ObjectStore store : ALL) {
            if (file.getPath().startsWith(store.folder + "/")) {
                store.hook.before(verb + " " + file.getPath().substring(store.folder.length() + 1));
            }
        }
    }

    /** Installs the {@code objects} scheme. */
    public static final class Factory implements FileSystemFactory {
        @Override
        public String getScheme() {
            return "objects";
        }

        @Override
        public FileSystem create(URI uri) {
            return new ObjectFileSystem();
        }
    }

    private static final class ObjectFileSystem extends LocalFileSystem {
        @Override
        public URI getUri() {
            return URI.create("objects:///");
        }

        @Override
        public FSDataOutputStream create(Path file, WriteMode mode) throws IOException {
            synchronized (ALL) {
                announce("put", file);
                return super.create(file, mode);
            }
        }

        @Override
        public boolean delete(Path file, boolean recursive) throws IOException {
            synchronized (ALL) {
                announce("delete", file);
                return super.delete(file, recursive);
            }
        }

        @Override
        public boolean rename(Path from, Path to) throws IOException {
            synchronized (ALL) {
                if (pathToFile(from).isDirectory()) {
                    throw new UnsupportedOperationException("A folder cannot be renamed.");
                }
                if (exists(to)) {
                    return false;
                }
                announce("copy", to);
                // An object appears whole or not at all.
                java.nio.file.Path target = pathToFile(to).toPath();
                java.nio.file.Path upload =
                        pathToFile(from).toPath().resolveSibling(from.getName() + ".upload");
                Files.copy(pathToFile(from).toPath(), upload);
                Files.move(upload, target, StandardCopyOption.ATOMIC_MOVE);
                return delete(from, false);
            }
        }
    }
}
