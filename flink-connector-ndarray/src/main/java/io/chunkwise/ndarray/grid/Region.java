package io.chunkwise.ndarray.grid;

import io.chunkwise.ndarray.model.Cells;

import org.apache.flink.annotation.Internal;

/**
 * Cells of a variable in memory.
 *
 * @param base where index {@code (0, 0, ...)} of the variable would be, were it among the cells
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
