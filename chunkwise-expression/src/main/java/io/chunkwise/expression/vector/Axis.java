package io.chunkwise.expression.vector;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.function.Supplier;

/**
 * An axis of the current batch. The source moves its own axes from batch to batch. A filter or a
 * join makes a further axis, which lists the cells that it picked from those of some parent axes,
 * and which stands in for the parents in all later steps.
 */
@Internal
public final class Axis {
    /** An axis with a higher rank varies faster in a vector. */
    final int rank;

    final Axes parents;

    /** For each index, the number of a cell among those of the parents. Null until it is needed. */
    private int @Nullable [] picked;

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

    public long moves() {
        return moves;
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
     * @param cells lists them. It is called at most once, and only before the parents move again.
     */
    public void pick(Supplier<int[]> cells, int count) {
        picker = cells;
        picked = null;
        length = count;
        moves++;
        reshapes++;
    }

    int[] picked() {
        picked = picked == null ? picker.get() : picked;
        return picked;
    }

    /** Whether this axis is one of the given axes, or stands in for one. */
    boolean covers(Axes axes) {
        return axes.contains(this)
                || parents.list().stream().anyMatch(parent -> parent.covers(axes));
    }
}
