package io.chunkwise.ndarray.function;

import io.chunkwise.expression.plan.BatchFunction;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.functions.ScalarFunction;

import org.jspecify.annotations.Nullable;

import java.util.function.IntConsumer;

/**
 * {@code BIT_FIELD(flags, first, count)}: the number in {@code count} bits from bit {@code first}
 * on. Bit 0 is the lowest.
 */
@Internal
public final class BitField extends ScalarFunction implements BatchFunction {
    private static final long serialVersionUID = 1L;

    public @Nullable Long eval(
            @Nullable Long flags, @Nullable Integer first, @Nullable Integer count) {
        return flags == null || first == null || count == null ? null : of(flags, first, count);
    }

    /** An inferred table gives an array's integers as doubles. */
    public @Nullable Long eval(
            @Nullable Double flags, @Nullable Integer first, @Nullable Integer count) {
        return flags == null ? null : eval((Long) toWholeNumber(flags), first, count);
    }

    @Override
    public IntConsumer onBatch(Vector[] arguments, Vector into) {
        return cell ->
                into.longs[cell] =
                        of(
                                flags(arguments[0], cell),
                                arguments[1].longs[cell],
                                arguments[2].longs[cell]);
    }

    static long flags(Vector flags, int cell) {
        return flags.kind == Vector.Kind.LONGS
                ? flags.longs[cell]
                : toWholeNumber(flags.doubles[cell]);
    }

    static long toWholeNumber(double flags) {
        if (flags != Math.rint(flags) || Math.abs(flags) > 0x1p53) {
            throw new IllegalArgumentException(
                    "Flags must be a whole number, which a DOUBLE holds up to 2^53, but one is "
                            + flags
                            + ".");
        }
        return (long) flags;
    }

    static long of(long flags, long first, long count) {
        if (first < 0 || count < 1 || count > Long.SIZE - first) {
            throw new IllegalArgumentException(
                    "An integer has the bits 0 to 63, so it has no "
                            + count
                            + " from bit "
                            + first
                            + " on.");
        }
        return (flags >>> first) & (-1L >>> (Long.SIZE - count));
    }
}
