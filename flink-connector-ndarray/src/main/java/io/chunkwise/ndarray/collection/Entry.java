package io.chunkwise.ndarray.collection;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Store;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * What is opened as one: a file, a store, or the files that a path pattern joins.
 *
 * @param captures the text that each {@code {name}} of the path pattern matched, except {@code
 *     {variable}}
 * @param inCollection whether it was found under the table's path, rather than named by it
 * @param pin the state in which a scan must find it
 */
@Internal
public record Entry(
        List<DataFile> files, Map<String, String> captures, boolean inCollection, Pin pin) {

    /** A listing does not tell a store's size, and most are large. */
    private static final long ASSUMED_STORE_BYTES = 64 << 20;

    public Entry(List<DataFile> files, Map<String, String> captures, boolean inCollection) {
        this(files, captures, inCollection, Pin.NONE);
    }

    public Entry with(Pin newPin) {
        return new Entry(files, captures, inCollection, newPin);
    }

    /** The path of the first file. */
    public Path path() {
        return files.get(0).path();
    }

    /**
     * Identifies the entry. For joined files it is made of the captures, so it stays the same as
     * more of the files arrive.
     */
    public String key() {
        return isJoined() ? String.join("/", captures.values()) : path().toString();
    }

    public boolean isJoined() {
        return !files.get(0).variable().isEmpty();
    }

    /** The stored bytes, or a guess at them. */
    public long weight() {
        return files.stream()
                .mapToLong(file -> file.isUnsized() ? ASSUMED_STORE_BYTES : file.length())
                .sum();
    }

    /**
     * Reads the metadata. Returns null for a stray file, which is one in a collection that holds no
     * data in a known format.
     *
     * @param columns the table's columns, which decide the files to join; empty for all
     * @param growing whether a file may have grown since it was listed
     */
    public @Nullable Store open(
            Storage storage, String group, List<String> columns, boolean growing)
            throws IOException {
        JoinedFiles joined = new JoinedFiles(storage, columns);
        for (DataFile file : files) {
            Store store =
                    file.isUnsized() || !inCollection
                            ? Datasets.openStore(storage, file.path(), group)
                            : Datasets.find(
                                    storage, file.path(), growing ? -1 : file.length(), group);
            if (!isJoined()) {
                return store;
            }
            if (store != null) {
                joined.add(file, store);
            }
        }
        Dataset dataset = joined.join(path());
        return dataset == null ? null : Store.of(dataset);
    }
}
