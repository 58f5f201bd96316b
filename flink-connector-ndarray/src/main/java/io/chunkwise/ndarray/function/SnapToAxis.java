package io.chunkwise.ndarray.function;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.functions.ScalarFunction;

import org.jspecify.annotations.Nullable;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * The value of an axis that is nearest to a point. The axis is a literal that {@link #pack} made.
 */
@Internal
public final class SnapToAxis extends ScalarFunction {
    private static final long serialVersionUID = 1L;
    private static final double TURN = 360;

    private transient @Nullable UnpackedAxis last;

    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record UnpackedAxis(byte[] packed, boolean wraps, double[] values) {}

    /**
     * Compresses the differences between the values' bits, so that a regular axis takes little room
     * in a plan.
     *
     * @param values finite, and in ascending order
     * @param wraps whether the values are longitudes
     */
    public static byte[] pack(double[] values, boolean wraps) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(new DeflaterOutputStream(packed))) {
            out.writeBoolean(wraps);
            out.writeInt(values.length);
            long previous = 0;
            for (double value : values) {
                out.writeLong(Double.doubleToLongBits(value) - previous);
                previous = Double.doubleToLongBits(value);
            }
        }
        return packed.toByteArray();
    }

    private static UnpackedAxis unpack(byte[] packed) throws IOException {
        try (DataInputStream in =
                new DataInputStream(new InflaterInputStream(new ByteArrayInputStream(packed)))) {
            boolean wraps = in.readBoolean();
            double[] values = new double[in.readInt()];
            long bits = 0;
            for (int i = 0; i < values.length; i++) {
                bits += in.readLong();
                values[i] = Double.longBitsToDouble(bits);
            }
            return new UnpackedAxis(packed, wraps, values);
        }
    }

    /** Of two values that are equally near it takes the greater or eastern one, as xarray does. */
    public @Nullable Double eval(@Nullable Double point, byte[] packed) throws IOException {
        UnpackedAxis axis =
                last != null && Arrays.equals(last.packed(), packed) ? last : unpack(packed);
        last = axis;
        double[] values = axis.values();
        if (point == null || !Double.isFinite(point) || values.length == 0) {
            return null;
        }
        double first = values[0];
        double turned = axis.wraps() ? point - TURN * Math.floor((point - first) / TURN) : point;
        int found = Arrays.binarySearch(values, turned);
        int next = found < 0 ? -found - 1 : found;
        double below = values[Math.max(0, next - 1)];
        if (next == values.length) {
            return axis.wraps() && first + TURN - turned <= turned - below ? first : below;
        }
        return values[next] - turned <= turned - below ? values[next] : below;
    }
}
