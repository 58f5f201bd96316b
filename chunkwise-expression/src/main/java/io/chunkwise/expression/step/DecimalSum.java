package io.chunkwise.expression.step;

import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.types.logical.DecimalType;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;

import static java.util.Objects.requireNonNull;

/**
 * Sums decimals of up to 18 digits exactly, in 128 bits. Even the most rows that a long can count
 * leave the sum within the 38 digits of its type. A <i>run</i> is a stretch of consecutive cells.
 */
final class DecimalSum extends Accumulator {

    // A group's sum is its low word, taken as signed, plus its carry times two to the power of 64.
    private long[] lows = {};
    private long[] carries = {};

    @Override
    int bytesPerGroup() {
        return super.bytesPerGroup() + 2 * Long.BYTES;
    }

    @Override
    public void grow(int capacity) {
        super.grow(capacity);
        lows = Arrays.copyOf(lows, capacity);
        carries = Arrays.copyOf(carries, capacity);
    }

    @Override
    void addValues(Vector values, GroupRun run) {
        int scale = ((DecimalType) values.type).getScale();
        for (int i = 0; i < run.length; i++) {
            DecimalData decimal = (DecimalData) requireNonNull(values.objects[run.firstCell + i]);
            long value =
                    decimal.scale() == scale
                            ? decimal.toUnscaledLong()
                            : decimal.toBigDecimal().movePointRight(scale).longValueExact();
            int group = run.group(i);
            long sum = lows[group] + value;
            boolean overflowed = ((lows[group] ^ sum) & (value ^ sum)) < 0;
            if (overflowed) {
                carries[group] += Long.signum(value);
            }
            lows[group] = sum;
        }
    }

    @Override
    void write(int group, long count, Vector[] fields, int cell) {
        DecimalType type = (DecimalType) fields[0].type;
        BigInteger unscaled =
                BigInteger.valueOf(carries[group])
                        .shiftLeft(Long.SIZE)
                        .add(BigInteger.valueOf(lows[group]));
        fields[0].set(
                cell,
                count == 0
                        ? null
                        : DecimalData.fromBigDecimal(
                                new BigDecimal(unscaled, type.getScale()),
                                type.getPrecision(),
                                type.getScale()));
    }
}
