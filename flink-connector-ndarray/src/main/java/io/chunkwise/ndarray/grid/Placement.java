package io.chunkwise.ndarray.grid;

import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A variable on a grid. Its first dimensions are the grid's, in any order. Any further dimensions
 * are read whole for each cell: the elements of an array, or the characters of a string.
 *
 * @param gridAxes for each of those first dimensions, its axis in the grid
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
     * The length along a dimension of the grid, of a shape that is in the variable's order of
     * dimensions; 0 if the variable lacks that dimension.
     */
    int lengthAlong(int gridAxis, int[] shape) {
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
                            int chunk = lengthAlong(axis, chunkShape);
                            return blockShape[axis] < grid.get(axis).length()
                                    && (chunk == 0 || blockShape[axis] % chunk != 0);
                        });
    }
}
