package io.chunkwise.ndarray.collection;

import io.chunkwise.core.commit.IntentLog;
import io.chunkwise.core.commit.StoreFiles;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.zarr.commit.StoreView;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import java.io.IOException;

/**
 * The newest commit of our own sink to a Zarr store.
 *
 * @param number 0 if there has been none
 * @param pending whether its files were still being moved into place
 */
@Internal
public record SinkCommit(long number, boolean pending) {

    public static SinkCommit of(Storage storage, Path root, String group) throws IOException {
        IntentLog.Head head = log(storage, root, group).head();
        return new SinkCommit(head.number(), head.isPending());
    }

    /** Whether a later commit has replaced the store's content, or the log is gone. */
    public boolean wasReplaced(Storage storage, Path root, String group) throws IOException {
        return StoreView.wasReplacedSince(
                storage, log(storage, root, group).store().root(), number);
    }

    /**
     * Whether the sink may have moved files since this commit was noted, to finish it or for a
     * later one.
     */
    public boolean mayHaveMovedFiles(Storage storage, Path root, String group) throws IOException {
        return pending || of(storage, root, group).number > number;
    }

    /** A group that the sink has written has a log of its own. */
    private static ZarrLog log(Storage storage, Path root, String group) throws IOException {
        StoreFiles whole = StoreFiles.of(storage, root);
        String name = group.replaceAll("^/+|/+$", "");
        ZarrLog own = new ZarrLog(StoreFiles.of(storage, whole.path(name)));
        return name.isEmpty() || own.head().number() > 0 ? own : new ZarrLog(whole);
    }
}
