package io.chunkwise.ndarray.function;

import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;

import com.tdunning.math.stats.MergingDigest;
import org.jspecify.annotations.Nullable;

import java.nio.ByteBuffer;
import java.util.List;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * One percentile of a group in bounded memory. It keeps the values themselves while they take less
 * room than a t-digest, so a small group's result is exact.
 */
@Internal
public final class Digest extends PackedSummary {
    private static final long serialVersionUID = 1L;
    private static final int MOST_EXACT = 4096;
    private static final double COMPRESSION = 300;
    private static final long DIGEST_BYTES = 96 << 10;

    private final AllValues exact = new AllValues();
    private @Nullable MergingDigest digest;
    private double fraction = Double.NaN;

    // A digest averages neighbouring values, so the infinite ones are counted beside it.
    private long negativeInfinities;
    private long positiveInfinities;

    @Override
    public void add(Vector[] arguments, int cell) {
        add(arguments[0].doubles[cell], arguments[1].doubles[cell]);
    }

    void add(double value, double newFraction) {
        setFraction(newFraction);
        add(value);
    }

    private void setFraction(double newFraction) {
        if (newFraction != fraction) {
            checkArgument(
                    Double.isNaN(fraction) && newFraction >= 0 && newFraction <= 1,
                    "APPROX_PERCENTILE takes one fraction from 0 to 1 for a whole group, but got %s.",
                    newFraction);
            fraction = newFraction;
        }
    }

    private void add(double value) {
        if (digest == null && exact.size() < MOST_EXACT) {
            exact.add(value);
        } else if (Double.isFinite(value)) {
            digest().add(value);
        } else if (!Double.isNaN(value)) {
            digest();
            negativeInfinities += value < 0 ? 1 : 0;
            positiveInfinities += value > 0 ? 1 : 0;
        }
    }

    /** Moves the exact values into a digest, unless that has happened. */
    private MergingDigest digest() {
        if (digest == null) {
            digest = new MergingDigest(COMPRESSION);
            for (int i = 0; i < exact.size(); i++) {
                add(exact.get(i));
            }
            exact.clear();
        }
        return digest;
    }

    @Nullable Double percentile() {
        if (digest == null) {
            return exact.percentile(fraction);
        }
        long finite = digest.size();
        double rank =
                Math.rint(
                                fraction
                                        * (double)
                                                (negativeInfinities
                                                        + finite
                                                        + positiveInfinities
                                                        - 1))
                        - (double) negativeInfinities;
        if (rank < 0 || rank >= (double) finite) {
            return rank < 0 ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
        }
        return digest.quantile(rank / (double) Math.max(1, finite - 1));
    }

    @Override
    void addPacked(ByteBuffer packed) {
        double newFraction = packed.getDouble();
        if (!Double.isNaN(newFraction)) {
            setFraction(newFraction);
        }
        if (packed.get() == 0) {
            while (packed.hasRemaining()) {
                add(packed.getDouble());
            }
            return;
        }
        negativeInfinities += packed.getLong();
        positiveInfinities += packed.getLong();
        digest().add(List.of(MergingDigest.fromBytes(packed)));
    }

    /**
     * Packs the fraction, a flag, and then either the exact values or the counts of infinities and
     * the t-digest.
     */
    @Override
    byte[] pack() {
        int rest =
                digest == null ? exact.size() * Double.BYTES : 2 * Long.BYTES + digest.byteSize();
        ByteBuffer packed = ByteBuffer.allocate(Double.BYTES + 1 + rest).putDouble(fraction);
        if (digest == null) {
            return packed.put((byte) 0).put(exact.pack()).array();
        }
        digest.asBytes(
                packed.put((byte) 1).putLong(negativeInfinities).putLong(positiveInfinities));
        return packed.array();
    }

    @Override
    void clear() {
        exact.clear();
        digest = null;
        fraction = Double.NaN;
        negativeInfinities = 0;
        positiveInfinities = 0;
    }

    @Override
    public long bytes() {
        return 48 + exact.bytes() + (digest == null ? 0 : DIGEST_BYTES);
    }
}
