package io.chunkwise.core.io;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.util.List;

/**
 * One kind of storage: a local disk, a Flink file system or a web server. Thread-safe.
 *
 * <p>A file counts as missing only when the storage says that it does not exist, because a missing
 * Zarr chunk reads as fill values. Errors need not name the file, since {@link Storage} does.
 */
sealed interface Backend permits LocalBackend, FlinkBackend, HttpBackend {

    static Backend of(Path path) {
        String scheme = path.toUri().getScheme();
        return switch (scheme == null ? FileSystem.getDefaultFsUri().getScheme() : scheme) {
            case "file" -> LocalBackend.INSTANCE;
            case "http", "https" -> HttpBackend.INSTANCE;
            default -> FlinkBackend.INSTANCE;
        };
    }

    /** Whether each read is a request that may take long to be answered. */
    boolean isRemote();

    /** Whether {@link #status} knows folders and {@link #list} works. */
    boolean hasFolders();

    boolean isWritable();

    /** The status of a file or a folder, or null if it does not exist. */
    @Nullable PlainStatus status(Path path) throws IOException;

    /** A folder's files and folders, in any order. */
    List<FileStatus> list(Path folder) throws IOException;

    /**
     * Opens a file.
     *
     * @throws FileNotFoundException if it does not exist. A backend may instead throw this at the
     *     first read.
     */
    FileInput open(Path file) throws IOException;

    /** The text that {@link Storage#parse} turns back into the path. */
    default String format(Path path) {
        return path.toString();
    }

    /** The file at a relative name, which is taken as plain text. */
    default Path child(Path folder, String name) {
        URI uri = folder.toUri();
        return new Path(uri.getScheme(), uri.getAuthority(), uri.getPath() + "/" + name);
    }

    default Path parent(Path file) {
        return file.getParent();
    }
}
