package io.chunkwise.ndarray.cf;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.grid.RegionReader;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.Variable;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/**
 * Reads a variable at scattered indexes along one of its dimensions. Indexes that are close
 * together are read as one window of about 1 MiB. Thread-safe.
 */
final class CellPicker {

    /** An index that picks nothing. */
    static final long NONE = -1;

    /** The most indexes in one call. */
    static final int MOST_PICKS = 1 << 16;

    private static final int PICK_BITS = 16;
    private static final long WINDOW_BYTES = 1 << 20;

    private final Variable variable;
    private final int axis;
    private final RegionReader regions;
    private final long window;

    /**
     * Receives the variable's cells at one index. They start at {@code position} in {@code cells}.
     */
    @FunctionalInterface
    interface Visitor {
        /**
         * @param from where a run of {@code count} equal indexes starts in the array given to
         *     {@link #pick}
         */
        void visit(int from, int count, Cells cells, int position) throws IOException;
    }

    CellPicker(Storage storage, Variable variable, int axis) {
        this.variable = variable;
        this.axis = axis;
        // The cache lets consecutive chunks of rows share the stored chunk that they lie in.
        this.regions =
                new RegionReader(
                        storage,
                        new Placement(variable, List.of(), /* coordinate= */ false),
                        WINDOW_BYTES,
                        new LongAdder());
        long stepBytes = Limits.product(box(0, 1).size(), variable.type().heapBytes());
        this.window = Math.max(1, WINDOW_BYTES / Math.max(1, stepBytes));
    }

    /** The most bytes of heap that one call and the cache hold together. */
    long peakBytes() {
        return 2 * regions.cacheBytes() + WINDOW_BYTES;
    }

    /** Visits each index but {@link #NONE}, in ascending order. */
    void pick(long[] indexes, Visitor visitor) throws IOException {
        long[] sorted = new long[indexes.length];
        int count = 0;
        for (int i = 0; i < indexes.length; i++) {
            if (indexes[i] != NONE) {
                sorted[count++] = (indexes[i] << PICK_BITS) | i;
            }
        }
        Arrays.sort(sorted, 0, count);
        for (int next = 0; next < count; ) {
            long first = sorted[next] >>> PICK_BITS;
            int end = next + 1;
            while (end < count && (sorted[end] >>> PICK_BITS) - first < window) {
                end++;
            }
            Region region = regions.read(box(first, (sorted[end - 1] >>> PICK_BITS) + 1));
            try (Cells cells = region.cells()) {
                while (next < end) {
                    long index = sorted[next] >>> PICK_BITS;
                    int run = 1;
                    while (next + run < end
                            && sorted[next + run] == sorted[next] + run
                            && sorted[next + run] >>> PICK_BITS == index) {
                        run++;
                    }
                    visitor.visit(
                            (int) (sorted[next] & (MOST_PICKS - 1)),
                            run,
                            cells,
                            (int) (region.base() + index * cells.stride(axis)));
                    next += run;
                }
            }
        }
    }

    private Box box(long start, long end) {
        Box whole = Box.whole(variable.dimensions());
        return whole.map(other -> other == axis ? IndexRanges.of(start, end) : whole.axis(other));
    }
}
