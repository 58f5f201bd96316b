package io.chunkwise.core.commit;

import io.chunkwise.core.io.NamedOutput;
import io.chunkwise.core.io.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.function.ThrowingConsumer;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The files of one table, by their slash-separated keys. No key leads outside the table's folder.
 * Thread-safe.
 *
 * <p>This class asks no more of the storage than an object store gives: a listing or a read sees
 * every change that has ended, and a moved file appears whole. A move may be a copy and then a
 * delete.
 */
@Internal
public abstract sealed class StoreFiles permits LocalFiles, RemoteFiles {

    /** The limit for a file's or folder's name on mounted file systems and HDFS. */
    private static final int LONGEST_NAME_BYTES = 255;

    /**
     * The limit for a whole path on an object store. Mounted file systems and HDFS get four times
     * as much.
     */
    private static final int LONGEST_PATH_BYTES = 1024;

    private final Path root;
    private final Storage storage;

    /**
     * A folder's entry. A link counts as a file, so that nothing follows it.
     *
     * @param modified in milliseconds since 1970; an object store has none for a folder
     */
    public record FolderEntry(String name, boolean isFolder, long modified) {}

    /** Writes a file's content. */
    @FunctionalInterface
    public interface Content {
        void writeTo(OutputStream out) throws IOException;
    }

    StoreFiles(Storage storage, Path root) {
        this.storage = storage;
        this.root = root;
    }

    public static StoreFiles of(Storage storage, Path root) throws IOException {
        return Storage.hasFolders(root) && "file".equals(root.getFileSystem().getUri().getScheme())
                ? new LocalFiles(storage, root)
                : new RemoteFiles(storage, root);
    }

    public final Path root() {
        return root;
    }

    public final Storage storage() {
        return storage;
    }

    /** The path of a key. The empty key stands for the root. */
    public final Path path(String key) throws IOException {
        return key.isEmpty() ? root : Storage.child(root, key);
    }

    public final boolean exists(String key) throws IOException {
        return storage.status(path(key)) != null;
    }

    /** Whether the storage takes a file at this key, as far as its length goes. */
    public final boolean allowsName(String key) throws IOException {
        boolean hasFolders = this instanceof LocalFiles || "hdfs".equals(root.toUri().getScheme());
        return path(key).getPath().getBytes(UTF_8).length
                        <= (hasFolders ? 4 : 1) * LONGEST_PATH_BYTES - 1
                && !(hasFolders
                        && Stream.of(key.split("/", -1))
                                .anyMatch(
                                        name -> name.getBytes(UTF_8).length > LONGEST_NAME_BYTES));
    }

    /** Writes a file whose name is new, and returns its length. Others may see it half written. */
    public final long write(String key, Content content) throws IOException {
        try (NamedOutput out = new NamedOutput(path(key), () -> create(key))) {
            content.writeTo(out);
            return out.length();
        }
    }

    /** Lists a folder. The list is empty if there is no such folder. */
    public abstract List<FolderEntry> list(String folder) throws IOException;

    /** Makes a written file outlast a loss of power. */
    public abstract void sync(String key) throws IOException;

    /**
     * Moves a file. Returns false if the source is missing, or if the target exists and this
     * storage does not replace files.
     */
    public abstract boolean move(String from, String to) throws IOException;

    /** Deletes a file or a whole folder, if it exists. */
    public abstract void delete(String key) throws IOException;

    abstract OutputStream create(String key) throws IOException;

    /** Moves a file unless the target exists, as atomically as the storage can. */
    abstract boolean moveIfAbsent(String from, String to) throws IOException;

    /** Deletes a file or an empty folder, and leaves any other folder. */
    abstract void deleteOne(String key) throws IOException;

    /**
     * Checks that a file can be moved to a key, and returns whether the key is occupied already.
     *
     * @param removed the files that will have been deleted by then
     * @throws IOException if something stands in the way of that move
     */
    abstract boolean checkTarget(String key, Set<String> removed) throws IOException;

    /** Runs the action for each key, in any order. */
    abstract void forEach(Collection<String> keys, ThrowingConsumer<String, IOException> action)
            throws IOException, InterruptedException;
}
