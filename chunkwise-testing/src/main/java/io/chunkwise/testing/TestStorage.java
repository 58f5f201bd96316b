package io.chunkwise.testing;

import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataInputStreamWrapper;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * A folder that calls a test's hook before each change to its files. The hook may fail or delay the
 * change.
 */
public final class TestStorage implements AutoCloseable {

    private static final List<TestStorage> ALL = new CopyOnWriteArrayList<>();

    private final String folder;
    private final Kind kind;
    private volatile Hook hook = change -> {};
    private volatile boolean streamsLoseMovedFiles;

    /** On an object store, a rename is a copy and then a delete, and does not work on a folder. */
    public enum Kind {
        LOCAL_DISK,
        /** As through Hadoop's S3A, a rename does not replace a file. */
        OBJECT_STORE,
        /** As through Flink's native S3 plugin, a rename replaces a file. */
        REPLACING_OBJECT_STORE
    }

    /** Sees the storage between two changes. */
    @FunctionalInterface
    public interface Hook {
        void before(String change) throws IOException;
    }

    public TestStorage(java.nio.file.Path folder, Kind kind) {
        this.folder = folder.toAbsolutePath().toString();
        this.kind = kind;
        ALL.add(this);
    }

    public static TestStorage objects(java.nio.file.Path folder) {
        return new TestStorage(folder, Kind.OBJECT_STORE);
    }

    /**
     * Calls the hook for a change to a file. Code that does not go through Flink's file systems
     * calls this itself.
     */
    public static void announce(String verb, String file) throws IOException {
        for (TestStorage storage : ALL) {
            if (storage.holds(file)) {
                storage.hook.before(verb + " " + file.substring(storage.folder.length() + 1));
            }
        }
    }

    /** The path to give to the code under test. */
    public String path() {
        return (kind == Kind.LOCAL_DISK ? "disk:" : "objects:") + folder;
    }

    public void beforeEachChange(Hook newHook) {
        hook = newHook;
    }

    /** Makes each read a request of its own, which fails once the object has been moved away. */
    public TestStorage losingMovedFiles() {
        streamsLoseMovedFiles = true;
        return this;
    }

    @Override
    public void close() {
        ALL.remove(this);
    }

    private boolean holds(String file) {
        return file.startsWith(folder + "/");
    }

    /** Installs the {@code disk} scheme, which the product takes for a local disk. */
    public static final class Disk implements FileSystemFactory {

        /**
         * The names of the methods in {@code LocalFiles} that look up a file in order to change it.
         */
        private static final Map<String, String> VERBS =
                Map.of("withFolder", "put", "deleteOne", "delete");

        @Override
        public String getScheme() {
            return "disk";
        }

        @Override
        public FileSystem create(URI uri) {
            return new LocalFileSystem() {
                @Override
                public File pathToFile(Path file) {
                    String verb =
                            StackWalker.getInstance()
                                    .walk(frames -> frames.skip(2).findFirst())
                                    .map(caller -> VERBS.get(caller.getMethodName()))
                                    .orElse(null);
                    try {
                        if (verb != null) {
                            announce(verb, file.getPath());
                        }
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                    return super.pathToFile(file);
                }
            };
        }
    }

    /** Installs the {@code objects} scheme. */
    public static final class Objects implements FileSystemFactory {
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
        public FSDataInputStream open(Path file) throws IOException {
            FSDataInputStream in = super.open(file);
            if (ALL.stream()
                    .noneMatch(
                            storage ->
                                    storage.holds(file.getPath())
                                            && storage.streamsLoseMovedFiles)) {
                return in;
            }
            return new FSDataInputStreamWrapper(in) {
                @Override
                public int read(byte[] into, int offset, int length) throws IOException {
                    if (!exists(file)) {
                        throw new FileNotFoundException(file.toString());
                    }
                    return super.read(into, offset, length);
                }
            };
        }

        @Override
        public FSDataOutputStream create(Path file, WriteMode mode) throws IOException {
            announce("put", file.getPath());
            return super.create(file, mode);
        }

        @Override
        public boolean delete(Path file, boolean recursive) throws IOException {
            announce("delete", file.getPath());
            synchronized (ALL) {
                return super.delete(file, recursive);
            }
        }

        @Override
        public boolean rename(Path from, Path to) throws IOException {
            if (pathToFile(from).isDirectory()) {
                throw new UnsupportedOperationException("A folder cannot be renamed.");
            }
            if (exists(to)
                    && ALL.stream()
                            .noneMatch(
                                    storage ->
                                            storage.holds(to.getPath())
                                                    && storage.kind
                                                            == Kind.REPLACING_OBJECT_STORE)) {
                return false;
            }
            announce("copy", to.getPath());
            synchronized (ALL) {
                // An object appears whole or not at all.
                java.nio.file.Path upload =
                        java.nio.file.Path.of(
                                System.getProperty("java.io.tmpdir"),
                                "upload-" + UUID.randomUUID());
                Files.copy(pathToFile(from).toPath(), upload);
                Files.createDirectories(pathToFile(to.getParent()).toPath());
                Files.move(upload, pathToFile(to).toPath(), StandardCopyOption.ATOMIC_MOVE);
            }
            delete(from, /* recursive= */ false);
            return true;
        }
    }
}
