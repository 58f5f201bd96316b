package io.chunkwise.ndarray.grid;

import io.chunkwise.ndarray.model.Cells;

import org.apache.flink.annotation.Internal;

/**
 * Cells of a variable in memory.
 *
 * @param base the byte offset that the variable's cell {@code (0, 0, ...)} would have. That cell
 *     may lie outside the region, so the offset may be negative.
 */
@Internal
public record Region(Cells cells, long base) {

    /** The cells of a box that starts at these indexes. */
    static Region at(long[] origin, Cells cells) {
        long base = cells.offset();
        for (int axis = 0; axis < origin.length; axis++) {
            base -= origin[axis] * cells.stride(axis);
        }
        return new Region(cells, base);
    }
}
