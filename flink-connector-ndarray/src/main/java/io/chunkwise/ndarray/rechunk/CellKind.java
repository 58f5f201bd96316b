package io.chunkwise.ndarray.rechunk;

import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;

import java.util.Arrays;

/**
 * What a tile needs to know of a variable.
 *
 * @param blank the value of every cell for which the source has none
 */
@Internal
public record CellKind(ElementType type, Cells blank) {

    /** Sets this many cells, which lie side by side, to the blank one. */
    public void clear(Cells cells, int count) {
        int start = cells.offset();
        if (type.kind() == ElementType.Kind.TEXT) {
            Arrays.fill(cells.texts(), start, start + count, blank.texts()[0]);
        } else if (count > 0) {
            byte[] bytes = cells.bytes();
            int size = count * type.width();
            System.arraycopy(blank.bytes(), blank.offset(), bytes, start, type.width());
            for (int done = type.width(); done < size; done *= 2) {
                System.arraycopy(bytes, start, bytes, start + done, Math.min(done, size - done));
            }
        }
    }
}
