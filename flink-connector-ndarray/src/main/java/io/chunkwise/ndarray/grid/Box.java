package io.chunkwise.ndarray.grid;

import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.annotation.Internal;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Every combination of some indexes along each dimension, numbered in C order. */
@Internal
public record Box(List<IndexRanges> axes) {

    public static Box whole(List<Dimension> dimensions) {
        return new Box(
                dimensions.stream()
                        .map(dimension -> IndexRanges.of(0, dimension.length()))
                        .toList());
    }

    public int rank() {
        return axes.size();
    }

    public IndexRanges axis(int axis) {
        return axes.get(axis);
    }

    public long size() {
        return Limits.product(axes.stream().mapToLong(IndexRanges::size).toArray());
    }

    /** The indexes of the combination with this number. */
    public long[] get(long ordinal) {
        long[] position = new long[rank()];
        long rest = ordinal;
        for (int axis = rank() - 1; axis >= 0; axis--) {
            IndexRanges indexes = axis(axis);
            position[axis] = indexes.get(rest % indexes.size());
            rest /= indexes.size();
        }
        return position;
    }

    public Box map(IntFunction<IndexRanges> axis) {
        return new Box(IntStream.range(0, rank()).mapToObj(axis).toList());
    }

    /**
     * Cuts the grid into tiles of this shape, such as chunks or blocks, and returns the positions
     * of the tiles that hold any of the box's cells.
     */
    public Box tiles(int[] shape) {
        return map(axis -> axis(axis).tiles(shape[axis]));
    }

    /** The cells that lie in one tile. */
    public Box within(long[] tile, int[] shape) {
        return map(
                axis ->
                        IndexRanges.of(tile[axis] * shape[axis], (tile[axis] + 1) * shape[axis])
                                .intersect(axis(axis)));
    }
}
