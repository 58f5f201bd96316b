package io.chunkwise.ndarray.source.split;

import io.chunkwise.core.io.FileChangedException;
import io.chunkwise.core.io.FileVersion;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.CellSample;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.collection.Pin;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.TableBinding;

import org.apache.flink.table.api.ValidationException;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

import static java.util.Objects.requireNonNull;

/**
 * An entry that a {@link ChangeGuard} checks, with what is needed to open the entry again and see
 * how it has changed.
 *
 * @param storage the plain storage, whose reads are not checked
 */
record PinnedEntry(Storage storage, TableBinding table, Entry entry) {

    boolean isWatched() {
        return table.growing();
    }

    /**
     * Whether a file was written after the entry was pinned. A time in the future does not count,
     * since it comes from a wrong clock.
     */
    boolean isNew(FileVersion version) {
        return version.modified() > entry.pin().time()
                && version.modified() <= System.currentTimeMillis();
    }

    /** The entry as it is now, or null if it is no longer one dataset with rows for the table. */
    @Nullable Grid reopen() throws FileChangedException {
        try {
            Store store = table.open(storage, entry);
            return store == null || store.isContainer()
                    ? null
                    : table.bind(
                            storage,
                            entry,
                            requireNonNull(store.open(0)),
                            /* inContainer= */ false);
        } catch (IOException | ValidationException e) {
            FileChangedException changed =
                    new FileChangedException(entry.path(), "it can no longer be opened");
            changed.addSuppressed(e);
            throw changed;
        }
    }

    /** Fails unless a watched entry still has the cells that were sampled when it was found. */
    void requireSameCells(Grid now, Pin.CellChecksumTest test) throws IOException {
        for (CellSample sample : test.samples()) {
            if (sample.recheck(storage, now.dataset()) == null) {
                throw new FileChangedException(
                        entry.path(), "the values of " + sample.describe() + " are others now");
            }
        }
    }
}
