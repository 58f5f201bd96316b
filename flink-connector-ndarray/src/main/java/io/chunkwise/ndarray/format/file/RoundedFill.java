package io.chunkwise.ndarray.format.file;

import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;

import java.util.function.DoublePredicate;

/**
 * A float's fill value that the metadata gives with fewer digits than the cells have, such as
 * -3.40282e38 for the lowest float32.
 *
 * @param standsFor whether a stored number is the fill value with its digits in full
 */
@Internal
public record RoundedFill(ElementType type, double fill, DoublePredicate standsFor) {

    /**
     * Sets each cell that {@link #standsFor} accepts to the metadata's fill value, so that a test
     * for equality finds it.
     */
    public void applyTo(byte[] cells, int offset, int length) {
        int width = type.width();
        for (int at = offset; at <= offset + length - width; at += width) {
            if (standsFor.test(type.doubleAt(cells, at))) {
                type.putDouble(cells, at, fill);
            }
        }
    }
}
