package io.chunkwise.ndarray.function;

import io.chunkwise.core.memory.HeapShare;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.nio.ByteBuffer;
import java.util.Arrays;

import static org.apache.flink.util.Preconditions.checkState;

/** Every value of a group but NaN, for exact percentiles. */
@Internal
public final class AllValues extends PackedSummary {
    private static final long serialVersionUID = 1L;

    /**
     * The most values of a group. They must fit in their share of the heap and, when packed, in one
     * byte array.
     */
    private static final int MOST =
            (int) Math.min(1 << 27, HeapShare.GROUP_VALUES.bytes() / Double.BYTES);

    private double[] values = {};
    private int size;

    int size() {
        return size;
    }

    double get(int index) {
        return values[index];
    }

    @Override
    public void add(Vector[] arguments, int cell) {
        add(arguments[0].doubles[cell]);
    }

    void add(double value) {
        if (Double.isNaN(value)) {
            return;
        }
        if (size == values.length) {
            checkState(
                    size < MOST,
                    "MEDIAN holds all values of a group, and this heap has room for %s. Use APPROX_PERCENTILE(value, 0.5).",
                    MOST);
            values = Arrays.copyOf(values, Math.min(MOST, Math.max(8, size + size / 2)));
        }
        values[size++] = value;
    }

    /** Interpolates between the two nearest values, as NumPy does. Null if there are none. */
    @Nullable Double percentile(double fraction) {
        if (size == 0) {
            return null;
        }
        Arrays.sort(values, 0, size);
        double rank = fraction * (size - 1);
        double below = values[(int) rank];
        double above = values[(int) Math.ceil(rank)];
        double share = rank - Math.floor(rank);
        return below == above ? below : (1 - share) * below + share * above;
    }

    @Override
    void addPacked(ByteBuffer packed) {
        while (packed.hasRemaining()) {
            add(packed.getDouble());
        }
    }

    @Override
    byte[] pack() {
        ByteBuffer packed = ByteBuffer.allocate(size * Double.BYTES);
        packed.asDoubleBuffer().put(values, 0, size);
        return packed.array();
    }

    @Override
    void clear() {
        size = 0;
    }

    @Override
    public long bytes() {
        return 48 + (long) Double.BYTES * values.length;
    }
}
