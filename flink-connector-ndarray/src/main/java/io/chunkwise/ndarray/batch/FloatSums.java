package io.chunkwise.ndarray.batch;

import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.types.logical.DoubleType;

import org.jspecify.annotations.Nullable;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Sums stored 32-bit floats where they lie. No cell is tested or copied, since a missing one makes
 * its sum NaN. So this serves only variables that have no other fill value.
 */
final class FloatSums {

    private static final VarHandle FLOATS =
            MethodHandles.byteArrayViewVarHandle(float[].class, ByteOrder.LITTLE_ENDIAN);

    private static final int LANES = 4;

    private final Vector sums = new Vector(new DoubleType());

    /** The sum of each of some consecutive runs of little-endian floats; null if one is NaN. */
    @Nullable Vector ofRuns(byte[] data, int position, int runs, int runLength) {
        double[] values = sums.reset(runs).doubles;
        for (int run = 0; run < runs; run++) {
            values[run] = sum(data, position + run * runLength * Float.BYTES, runLength);
            if (Double.isNaN(values[run])) {
                return null;
            }
        }
        return sums;
    }

    /** Keeps four sums, because each addition waits for the one before. */
    private static double sum(byte[] data, int position, int length) {
        double a = 0;
        double b = 0;
        double c = 0;
        double d = 0;
        int steps = length / LANES;
        for (int step = 0; step < steps; step++) {
            int at = position + step * LANES * Float.BYTES;
            a += (float) FLOATS.get(data, at);
            b += (float) FLOATS.get(data, at + Float.BYTES);
            c += (float) FLOATS.get(data, at + 2 * Float.BYTES);
            d += (float) FLOATS.get(data, at + 3 * Float.BYTES);
        }
        for (int i = steps * LANES; i < length; i++) {
            a += (float) FLOATS.get(data, position + i * Float.BYTES);
        }
        return (a + b) + (c + d);
    }
}
