package io.chunkwise.expression.vector;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.function.Supplier;

/**
 * An axis of the current batch. An axis <i>moves</i> when it goes on to other indexes, and the
 * source moves its axes from batch to batch.
 *
 * <p>A filter or a join makes a further axis, which lists the cells that the step <i>picked</i>
 * among the cells of some parent axes. That axis stands in for its parents in all later steps.
 */
@Internal
public final class Axis {
    /** An axis with a higher rank varies faster in a vector. */
    final int rank;

    final Axes parents;

    /**
     * For each index, the number of the picked cell among the parents' cells. Null until a step
     * needs the list.
     */
    private int @Nullable [] pickedCells;

    private Supplier<int[]> picker = () -> new int[0];

    int length;

    /** How often the axis has changed, so that values that depend on it are known to be stale. */
    long moves;

    /** How often its length or its picked cells have changed. */
    long reshapes;

    /** An axis of the source. */
    public Axis(int rank) {
        this(rank, Axes.NONE);
    }

    Axis(int rank, Axes parents) {
        this.rank = rank;
        this.parents = parents;
    }

    public int length() {
        return length;
    }

    /** Goes on to other indexes of the source. */
    public void move(int newLength) {
        moves++;
        reshapes += newLength == length ? 0 : 1;
        length = newLength;
    }

    /**
     * Goes on to the first {@code count} of some cells of the parents.
     *
     * @param cells lists the picked cells. It is called at most once, and only before the parents
     *     move again.
     */
    public void pick(Supplier<int[]> cells, int count) {
        picker = cells;
        pickedCells = null;
        length = count;
        moves++;
        reshapes++;
    }

    int[] pickedCells() {
        pickedCells = pickedCells == null ? picker.get() : pickedCells;
        return pickedCells;
    }

    /** Whether this axis is one of the given axes, or stands in for one. */
    boolean covers(Axes axes) {
        return axes.contains(this)
                || parents.list().stream().anyMatch(parent -> parent.covers(axes));
    }
}
