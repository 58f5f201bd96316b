package io.chunkwise.cli;

import io.chunkwise.cli.dataset.OutputFile;
import io.chunkwise.cli.dataset.TemporaryPath;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;

/**
 * A store that a command writes. A new local store is deleted on closing, unless the command has
 * called {@link #keep}.
 */
final class ZarrTarget implements Closeable {

    private final @Nullable TemporaryPath newStore;

    ZarrTarget(Path path, boolean overwrite) throws IOException {
        if (!Storage.isWritable(path)) {
            throw new IOException(Storage.display(path) + ": a web server cannot be written to");
        }
        Storage storage = new Storage();
        FileStatus status = storage.status(path);
        // A writer that was killed leaves nothing but its work folder.
        if (!overwrite
                && status != null
                && (!status.isDir()
                        || storage.list(path).stream()
                                .anyMatch(
                                        entry ->
                                                !entry.getPath()
                                                        .getName()
                                                        .equals(ZarrLog.WORK_FOLDER)))) {
            throw OutputFile.existsError(path);
        }
        this.newStore =
                status == null && !Storage.isRemote(path)
                        ? new TemporaryPath(java.nio.file.Path.of(path.getPath()))
                        : null;
    }

    void keep() {
        if (newStore != null) {
            newStore.keep();
        }
    }

    @Override
    public void close() throws IOException {
        if (newStore != null) {
            newStore.close();
        }
    }
}
