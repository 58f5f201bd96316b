package io.chunkwise.ndarray.grid;

import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A variable on a grid. Its first dimensions are the grid's, in any order. Any others are read
 * whole for each cell: the elements of an array, or the characters of a string.
 *
 * @param gridAxes for each of those first dimensions, which of the grid's it is
 * @param coordinate whether the variable only labels cells
 */
@Internal
public record Placement(Variable variable, List<Integer> gridAxes, boolean coordinate) {

    /** The variable's cells that a box of the grid needs. */
    public Box project(Box box) {
        Box whole = Box.whole(variable.dimensions());
        return whole.map(
                axis -> axis < gridAxes.size() ? box.axis(gridAxes.get(axis)) : whole.axis(axis));
    }

    /**
     * The length of the variable's part of a shape along one of the grid's dimensions; 0 if none.
     */
    int along(int gridAxis, int[] shape) {
        int axis = gridAxes.indexOf(gridAxis);
        return axis < 0 ? 0 : shape[axis];
    }

    long bytesIn(int[] blockShape) {
        long[] lengths = variable.dimensions().stream().mapToLong(Dimension::length).toArray();
        for (int axis = 0; axis < gridAxes.size(); axis++) {
            lengths[axis] = blockShape[gridAxes.get(axis)];
        }
        return Limits.product(Limits.product(lengths), variable.type().heapBytes());
    }

    public long chunkBytes() {
        return variable.type().heapBytes()
                * Limits.product(
                        IntStream.of(variable.chunks().chunkShape()).asLongStream().toArray());
    }

    /** Whether some chunk is needed by more than one block. */
    boolean isSharedBetweenBlocks(List<Dimension> grid, int[] blockShape) {
        int[] chunkShape = variable.chunks().chunkShape();
        return IntStream.range(0, grid.size())
                .anyMatch(
                        axis -> {
                            int chunk = along(axis, chunkShape);
                            return blockShape[axis] < grid.get(axis).length()
                                    && (chunk == 0 || blockShape[axis] % chunk != 0);
                        });
    }
}
