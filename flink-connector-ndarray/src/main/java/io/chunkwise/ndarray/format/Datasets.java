package io.chunkwise.ndarray.format;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.zarr.ZarrStore;
import io.chunkwise.ndarray.model.Dataset;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import java.io.FileNotFoundException;
import java.io.IOException;

/** Opens a dataset in whichever format it has. */
@Internal
public final class Datasets {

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
}
