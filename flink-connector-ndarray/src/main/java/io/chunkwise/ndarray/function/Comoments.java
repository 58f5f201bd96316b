package io.chunkwise.ndarray.function;

import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;

import java.nio.ByteBuffer;

/**
 * The means of some pairs, and the sums of the products of their distances from those means. Unlike
 * sums of the values' own products, these lose no digits when a mean is far larger than the spread.
 */
@Internal
public final class Comoments extends PackedSummary {
    private static final long serialVersionUID = 1L;
    private static final int PACKED_BYTES = 6 * Double.BYTES;

    double count;
    double meanY;
    double meanX;
    double yy;
    double xx;
    double xy;

    @Override
    public void add(Vector[] arguments, int cell) {
        add(arguments[0].doubles[cell], arguments[1].doubles[cell]);
    }

    void add(double y, double x) {
        merge(1, y, x);
    }

    /**
     * Merges in the count and the means of other pairs, by the formula of Chan, Golub and LeVeque.
     * The caller adds those pairs' own sums of products.
     */
    private void merge(double otherCount, double otherY, double otherX) {
        double share = otherCount / (count + otherCount);
        double weight = count * share;
        double dy = otherY - meanY;
        double dx = otherX - meanX;
        yy += weight * dy * dy;
        xx += weight * dx * dx;
        xy += weight * dx * dy;
        meanY += share * dy;
        meanX += share * dx;
        count += otherCount;
    }

    @Override
    void addPacked(ByteBuffer packed) {
        double otherCount = packed.getDouble();
        if (otherCount > 0) {
            merge(otherCount, packed.getDouble(), packed.getDouble());
            yy += packed.getDouble();
            xx += packed.getDouble();
            xy += packed.getDouble();
        }
    }

    @Override
    byte[] pack() {
        ByteBuffer packed = ByteBuffer.allocate(PACKED_BYTES);
        packed.putDouble(count).putDouble(meanY).putDouble(meanX);
        return packed.putDouble(yy).putDouble(xx).putDouble(xy).array();
    }

    @Override
    void clear() {
        count = meanY = meanX = yy = xx = xy = 0;
    }

    @Override
    public long bytes() {
        return 16 + PACKED_BYTES;
    }
}
