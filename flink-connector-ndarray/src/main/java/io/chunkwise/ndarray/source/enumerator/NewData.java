package io.chunkwise.ndarray.source.enumerator;

import io.chunkwise.ndarray.source.split.ReadSoFar;
import io.chunkwise.ndarray.source.split.Slice;

import java.util.List;
import java.util.Objects;

/**
 * What a watched entry holds beyond what has been read.
 *
 * @param after the entry's state once the slices have been handed out
 * @param signature changes for as long as a writer is at work on the slices
 * @param whole whether the data looks complete: no chunk, cell or joined file that the slices need
 *     is visibly missing
 * @param hasMore whether the entry has grown past {@code after} already
 */
record NewData(
        List<Slice> slices, ReadSoFar after, long signature, boolean whole, boolean hasMore) {

    /** Whether there is nothing new to wait for, not even steps that a filter rules out. */
    boolean isNothing(ReadSoFar before) {
        return Objects.equals(after.extent(), before.extent());
    }

    long earliest() {
        return slices.stream().mapToLong(Slice::earliest).min().orElse(Long.MAX_VALUE);
    }
}
