package io.chunkwise.ndarray.rechunk;

import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Cells;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A box of a grid without gaps, whose cells are in memory.
 *
 * @param origin the grid's indexes of its first cell
 * @param variables the cells of each variable, starting at the origin
 */
@Internal
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Patch(long[] origin, int[] shape, List<Cells> variables) {

    /** Receives a patch that is valid only during the call. */
    @FunctionalInterface
    public interface Consumer {
        void accept(Patch patch) throws IOException;
    }

    /** Receives cells along the last dimension. */
    @FunctionalInterface
    public interface LineConsumer {
        /**
         * @param position the position of the line's first cell, as {@link Cells} counts positions
         * @param ordinal the number of that cell in the patch, in C order
         */
        void accept(int position, int stride, int count, int ordinal) throws IOException;
    }

    public int cellCount() {
        return IntStream.of(shape).reduce(1, Math::multiplyExact);
    }

    public Box box() {
        return new Box(
                IntStream.range(0, shape.length)
                        .mapToObj(axis -> IndexRanges.of(origin[axis], origin[axis] + shape[axis]))
                        .toList());
    }

    /** The part of this patch that lies in a tile. The patch must touch the tile. */
    public Patch within(long[] tile, int[] tileShape) {
        long[] start = new long[shape.length];
        int[] lengths = new int[shape.length];
        for (int axis = 0; axis < shape.length; axis++) {
            long tileStart = tile[axis] * tileShape[axis];
            start[axis] = Math.max(origin[axis], tileStart);
            lengths[axis] =
                    (int)
                            (Math.min(origin[axis] + shape[axis], tileStart + tileShape[axis])
                                    - start[axis]);
        }
        return new Patch(start, lengths, cellsFrom(start));
    }

    /** Each variable's cells, from the one at these indexes of the grid on. */
    List<Cells> cellsFrom(long[] start) {
        int[] index = new int[start.length];
        Arrays.setAll(index, axis -> (int) (start[axis] - origin[axis]));
        return variables.stream().map(cells -> cells.from(index)).toList();
    }

    /** Copies one variable to the target's cells from these indexes on. */
    public void copyTo(int variable, Cells target, int[] to, int width) {
        variables.get(variable).copyTo(new int[shape.length], target, to, shape, width);
    }

    /** Goes through one variable's cells in C order, in lines of at most this length. */
    public void forEachLine(int variable, int longest, LineConsumer consumer) throws IOException {
        Cells cells = variables.get(variable);
        int last = shape.length - 1;
        int length = last < 0 ? 1 : shape[last];
        int stride = last < 0 ? 0 : cells.stride(last);
        for (int ordinal = 0, count = cellCount(); ordinal < count; ordinal += length) {
            int position = cells.offset();
            for (int axis = last, rest = ordinal; axis >= 0; rest /= shape[axis--]) {
                position += rest % shape[axis] * cells.stride(axis);
            }
            for (int done = 0; done < length; done += longest) {
                consumer.accept(
                        position + done * stride,
                        stride,
                        Math.min(longest, length - done),
                        ordinal + done);
            }
        }
    }
}
