package io.chunkwise.ndarray.function;

import io.chunkwise.expression.plan.BatchFunction;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.functions.ScalarFunction;

import org.jspecify.annotations.Nullable;

import java.util.function.IntConsumer;

/** {@code BIT_TEST(flags, bit)}: whether a bit is set. Bit 0 is the lowest. */
@Internal
public final class BitTest extends ScalarFunction implements BatchFunction {
    private static final long serialVersionUID = 1L;

    public @Nullable Boolean eval(@Nullable Long flags, @Nullable Integer bit) {
        return (flags == null || bit == null) ? null : BitField.of(flags, bit, 1) == 1;
    }

    public @Nullable Boolean eval(@Nullable Double flags, @Nullable Integer bit) {
        return flags == null ? null : eval((Long) BitField.toWholeNumber(flags), bit);
    }

    @Override
    public IntConsumer onBatch(Vector[] arguments, Vector into) {
        return cell ->
                into.longs[cell] =
                        BitField.of(
                                BitField.flags(arguments[0], cell), arguments[1].longs[cell], 1);
    }
}
