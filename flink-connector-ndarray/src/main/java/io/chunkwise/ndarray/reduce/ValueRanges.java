package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.grid.IndexRanges;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.List;

/**
 * Sorted, separate ranges of numbers. An integer is its own key, and a float's key orders it as
 * {@link Double#compare} does, since some of Flink's comparisons tell -0.0 from 0.0.
 */
@Internal
public record ValueRanges(List<Range> ranges) implements Serializable {

    /** The keys from the first to the last, both included. */
    public record Range(long first, long last) implements Serializable {}

    public static long key(double value) {
        long bits = Double.doubleToRawLongBits(value);
        return bits ^ ((bits >> 63) & Long.MAX_VALUE);
    }

    public static double toDouble(long key) {
        return Double.longBitsToDouble(key ^ ((key >> 63) & Long.MAX_VALUE));
    }

    public static int floatKey(float value) {
        return flip(Float.floatToRawIntBits(value));
    }

    public static float toFloat(int key) {
        return Float.intBitsToFloat(flip(key));
    }

    /** Turns a float's bits into its key, and back. */
    static int flip(int bits) {
        return bits ^ ((bits >> 31) & Integer.MAX_VALUE);
    }

    /** The floats among these doubles, by {@link #floatKey}. */
    IndexRanges asFloatKeys() {
        IndexRanges.Builder floats = new IndexRanges.Builder();
        for (Range range : ranges) {
            float first = (float) toDouble(range.first());
            float last = (float) toDouble(range.last());
            floats.add(
                    floatKey(first) + (key(first) < range.first() ? 1L : 0L),
                    floatKey(last) + (key(last) > range.last() ? 0L : 1L));
        }
        return floats.build();
    }
}
