package io.chunkwise.expression.vector;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A set of axes. A vector over them holds a value for each combination of indexes, in C order. */
@Internal
public final class Axes {
    public static final Axes NONE = new Axes(new Axis[0]);

    private final Axis[] axes;

    private Axes(Axis[] axes) {
        this.axes = axes;
    }

    public static Axes of(Stream<Axis> axes) {
        return new Axes(
                axes.distinct()
                        .sorted(Comparator.comparingInt(axis -> axis.rank))
                        .toArray(Axis[]::new));
    }

    public static Axes of(Axis axis) {
        return new Axes(new Axis[] {axis});
    }

    public List<Axis> list() {
        return List.of(axes);
    }

    public Axes union(Axes other) {
        return of(Stream.concat(Stream.of(axes), Stream.of(other.axes)));
    }

    public Axes without(Axes other) {
        return of(Stream.of(axes).filter(axis -> !other.contains(axis)));
    }

    /**
     * The axes of this set that are in {@code others}, or stand in for an axis of {@code others}.
     */
    public Axes covering(Axes others) {
        return of(Stream.of(axes).filter(axis -> axis.covers(others)));
    }

    /**
     * A new axis that picks cells from {@code parents}, and varies faster than every axis of this
     * set.
     */
    public Axis newAxis(Axes parents) {
        return new Axis(axes.length == 0 ? 0 : axes[axes.length - 1].rank + 1, parents);
    }

    public boolean contains(Axis wanted) {
        return stride(wanted) >= 0;
    }

    public boolean containsAll(Axes others) {
        for (Axis axis : others.axes) {
            if (!contains(axis)) {
                return false;
            }
        }
        return true;
    }

    /** The number of cells. */
    public int size() {
        int size = 1;
        for (Axis axis : axes) {
            size *= axis.length;
        }
        return size;
    }

    /** A number that grows whenever any of the axes moves. */
    public long moves() {
        long moves = 0;
        for (Axis axis : axes) {
            moves += axis.moves;
        }
        return moves;
    }

    /** A number that grows whenever the length or the picked cells of any of the axes change. */
    long reshapes() {
        long reshapes = 0;
        for (Axis axis : axes) {
            reshapes += axis.reshapes;
        }
        return reshapes;
    }

    /**
     * The distance in a vector between neighbours along an axis, or -1 if the axis is not in this
     * set.
     */
    public int stride(Axis wanted) {
        int stride = 1;
        for (int i = axes.length - 1; i >= 0; i--) {
            if (axes[i] == wanted) {
                return stride;
            }
            stride *= axes[i].length;
        }
        return -1;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Axes those && Arrays.equals(axes, those.axes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(axes);
    }
}
