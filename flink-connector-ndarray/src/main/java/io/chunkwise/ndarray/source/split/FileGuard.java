package io.chunkwise.ndarray.source.split;

import io.chunkwise.core.io.FileChangedException;
import io.chunkwise.core.io.FileVersion;
import io.chunkwise.ndarray.collection.Pin;
import io.chunkwise.ndarray.schema.Grid;

import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/**
 * Holds a reader to one version of a file. A watched file may go on to later versions, as long as
 * they have the same cells in the same places. Thread-safe.
 */
final class FileGuard {

    private final PinnedEntry pinned;
    private final Path path;

    private FileVersion accepted;
    private boolean opened;

    /** For a watched file, the {@link ChunkLayout} of the version whose metadata the reader has. */
    private long layout;

    FileGuard(PinnedEntry pinned, Path path, FileVersion listed) {
        this.pinned = pinned;
        this.path = path;
        this.accepted = listed;
        if (pinned.entry().pin().appendTest() instanceof Pin.CellChecksumTest test) {
            this.layout = test.layout();
        }
    }

    synchronized void check(@Nullable FileVersion found) throws IOException {
        if (found == null) {
            throw new FileChangedException(path, "the file was deleted");
        }
        if (!found.matches(accepted) && !(pinned.isWatched() && isExtension())) {
            throw new FileChangedException(path, "the file was replaced or written to");
        }
        // The version that a read finds is more exact than the listed one, since it includes the
        // file's inode.
        accepted = found;
        opened = true;
    }

    private boolean isExtension() throws IOException {
        if (!(pinned.entry().pin().appendTest() instanceof Pin.CellChecksumTest test)) {
            // A store of many datasets only grows, but its catalogue moves in the file. So a new
            // version is safe only before the first read.
            return !opened;
        }
        Grid now = pinned.reopen();
        if (now == null) {
            return false;
        }
        pinned.requireSameCells(now, test);
        long before = layout;
        layout = ChunkLayout.of(now, test.extent());
        return !opened || layout == before;
    }
}
