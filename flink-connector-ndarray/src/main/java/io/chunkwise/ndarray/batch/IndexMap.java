package io.chunkwise.ndarray.batch;

import org.jspecify.annotations.Nullable;

/**
 * How the index along one dimension of a dataset follows from the indexes of a scan's cell.
 *
 * @param scanAxis the dimension of the scan that the index follows, or -1 if the index is the same
 *     for all cells
 * @param indexes the dataset's index, or {@link #NO_MATCH}, for each index of the scan; null if the
 *     two indexes are always equal
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record IndexMap(int scanAxis, int @Nullable [] indexes) {
    static final int NO_MATCH = -1;

    long apply(long scanIndex) {
        return indexes == null ? scanIndex : indexes[(int) scanIndex];
    }

    /** The dataset's index for a place along {@code scanAxis} in the current batch. */
    long at(BatchCursor cursor, int place) {
        return apply(scanAxis < 0 ? 0 : cursor.index(scanAxis, place));
    }
}
