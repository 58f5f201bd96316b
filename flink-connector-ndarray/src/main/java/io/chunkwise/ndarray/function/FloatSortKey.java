package io.chunkwise.ndarray.function;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.functions.ScalarFunction;

import org.jspecify.annotations.Nullable;

/**
 * An integer that sorts as a double does, with NaN after all numbers and -0.0 equal to 0.0. Only
 * the planner calls this function.
 */
@Internal
public final class FloatSortKey extends ScalarFunction {

    private static final long serialVersionUID = 1L;

    public @Nullable Long eval(@Nullable Double value) {
        if (value == null) {
            return null;
        }
        long bits = Double.doubleToLongBits(value + 0.0);
        // The bits of a negative double rise as its value falls.
        return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
    }
}
