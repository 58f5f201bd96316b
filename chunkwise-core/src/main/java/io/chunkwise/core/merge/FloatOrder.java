package io.chunkwise.core.merge;

import org.apache.flink.annotation.Internal;

/** Turns floats into integers that sort alike. Stored keys depend on this mapping. */
@Internal
public final class FloatOrder {

    private FloatOrder() {}

    /** A signed integer that sorts as {@link Double#compare} does. */
    public static long key(double value) {
        return flipNegative(Double.doubleToLongBits(value));
    }

    /** Turns a float's bits, extended by their sign, into its key, or its key back into them. */
    public static long flipNegative(long bits) {
        // The bits of a negative float rise as its value falls.
        return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
    }
}
