package io.chunkwise.ndarray.format;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.zarr.ZarrStore;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Store;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import java.util.Set;

/** Opens a dataset in whichever format it has. */
@Internal
public final class Datasets {

    private static final Set<String> ZARR_MARKERS =
            Set.of("zarr.json", ".zgroup", ".zarray", ".zmetadata");

    private Datasets() {}

    /**
     * Reads a dataset's metadata.
     *
     * @param group a slash-separated path inside the store; empty for the root
     */
    public static Dataset open(Storage storage, Path path, String group) throws IOException {
        FileStatus status = storage.status(path);
        if (status == null) {
            throw new FileNotFoundException(path + ": no such file or folder");
        }
        Dataset dataset = status.isDir() ? ZarrStore.open(storage, path, group) : null;
        if (dataset == null) {
            throw new IOException(
                    path + ": not a Zarr store: it holds no zarr.json, .zgroup or .zarray");
        }
        return dataset;
    }

    /** As {@link #open}, for a path that may hold many datasets. */
    public static Store openStore(Storage storage, Path path, String group) throws IOException {
        return Store.of(open(storage, path, group));
    }

    /** Whether a folder with these entries is a Zarr store, and so not one to descend into. */
    public static boolean isZarrStore(List<FileStatus> entries) {
        return entries.stream().anyMatch(entry -> ZARR_MARKERS.contains(entry.getPath().getName()));
    }

    /** What a file of a collection holds, or null if it is a stray file. */
    public static @Nullable Store find(Storage storage, Path file, long length, String group)
            throws IOException {
        return null;
    }
}
