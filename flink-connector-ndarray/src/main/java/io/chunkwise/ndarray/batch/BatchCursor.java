package io.chunkwise.ndarray.batch;

import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.Axis;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;

import java.util.List;
import java.util.stream.IntStream;

/** Cuts a block into batches, and moves the evaluator's axes from one batch to the next. */
final class BatchCursor {
    /** A few vectors of this many doubles fit in the processor's fastest caches. */
    private static final int MOST_CELLS = 4096;

    private final Axis[] axes;
    private final boolean firstAxisFastest;

    /** For each axis, the grid's indexes in the current batch. */
    private final long[][] indexes;

    private final int[] lengths;
    private final long[] starts;
    private Box box = new Box(List.of());

    /**
     * @param firstAxisFastest whether batches advance along the first axis first. A part of a map
     *     then goes through all its time steps before the next part, so what was computed for that
     *     part serves every step. Otherwise the cells come in C order.
     */
    BatchCursor(int rank, boolean firstAxisFastest) {
        this.axes = IntStream.range(0, rank).mapToObj(Axis::new).toArray(Axis[]::new);
        this.firstAxisFastest = firstAxisFastest;
        this.indexes = new long[rank][0];
        this.lengths = new int[rank];
        this.starts = new long[rank];
    }

    Axes axes(IntStream gridAxes) {
        return Axes.of(gridAxes.mapToObj(axis -> axes[axis]));
    }

    int length(int axis) {
        return axes[axis].length();
    }

    /** The grid's index at a place along an axis of the batch. */
    long index(int axis, int place) {
        return indexes[axis][place];
    }

    /** Goes to the box's first batch. */
    void start(Box newBox) {
        box = newBox;
        long room = MOST_CELLS;
        for (int axis = axes.length - 1; axis >= 0; axis--) {
            long size = box.axis(axis).size();
            long parts = (size - 1) / room + 1;
            lengths[axis] = (int) ((size - 1) / parts + 1);
            room = parts == 1 ? room / size : 1;
            moveTo(axis, 0);
        }
    }

    /** Goes to the next batch, unless this one was the last. */
    void advance() {
        for (int i = 0; i < axes.length; i++) {
            int axis = firstAxisFastest ? i : axes.length - 1 - i;
            if (starts[axis] + lengths[axis] < box.axis(axis).size()) {
                moveTo(axis, starts[axis] + lengths[axis]);
                return;
            }
            if (starts[axis] > 0) {
                moveTo(axis, 0);
            }
        }
    }

    private void moveTo(int axis, long start) {
        IndexRanges all = box.axis(axis);
        int length = (int) Math.min(lengths[axis], all.size() - start);
        indexes[axis] = indexes[axis].length < length ? new long[length] : indexes[axis];
        for (int i = 0; i < length; i++) {
            indexes[axis][i] = all.get(start + i);
        }
        starts[axis] = start;
        axes[axis].move(length);
    }
}
