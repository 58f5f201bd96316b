package io.chunkwise.ndarray.format.grib;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.BitReader;
import io.chunkwise.ndarray.codec.SampleSink;
import io.chunkwise.ndarray.model.ElementType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.FloatBuffer;

/**
 * Collects a field's cells. Every packing but IEEE yields integers X, which stand for the values
 * {@code (reference + X * 2^binaryScale) / 10^decimalScale}.
 */
final class FieldValues implements SampleSink {

    /** Runs of this many integers stay in the processor's cache from unpacking to scaling. */
    static final int RUN = 2048;

    private final ElementType type;
    private final int points;
    private final @Nullable Bytes bitmap;
    private final int count;
    private final Bytes cells;
    private final FloatBuffer floats;
    private final float[] scaled = new float[RUN];
    private int filled;

    /** How a field's integers become values. */
    record Scale(double reference, double binaryFactor, double decimalFactor, boolean unsigned) {

        static Scale of(double reference, long binaryScale, long decimalScale, boolean unsigned) {
            return new Scale(
                    reference,
                    Math.scalb(1.0, (int) binaryScale),
                    Math.pow(10, (double) -decimalScale),
                    unsigned);
        }
    }

    private Scale scale = Scale.of(0, 0, 0, /* unsigned= */ false);

    /**
     * @param bitmap a set bit for each point that has a value; null if all do
     */
    FieldValues(ElementType type, int points, @Nullable Bytes bitmap) throws IOException {
        this.type = type;
        this.points = points;
        this.bitmap = bitmap;
        this.count = count(points, bitmap);
        this.cells = Bytes.allocate(points * type.width());
        this.floats = cells.buffer().asFloatBuffer();
    }

    /** The number of values that are packed. */
    static int count(int points, @Nullable Bytes bitmap) throws IOException {
        if (bitmap == null) {
            return points;
        }
        BitReader bits = new BitReader(bitmap);
        bits.require(points);
        int set = 0;
        for (int left = points; left > 0; left -= Integer.SIZE) {
            set += Integer.bitCount(bits.read(Math.min(left, Integer.SIZE)));
        }
        return set;
    }

    int count() {
        return count;
    }

    void scaleBy(Scale newScale) {
        scale = newScale;
    }

    @Override
    public void accept(int[] samples, int length) {
        double reference = scale.reference();
        double binary = scale.binaryFactor();
        double decimal = scale.decimalFactor();
        if (scale.unsigned() || type.width() == Double.BYTES) {
            for (int i = 0; i < length; i++) {
                long sample = scale.unsigned() ? Integer.toUnsignedLong(samples[i]) : samples[i];
                add((sample * binary + reference) * decimal);
            }
            return;
        }
        for (int done = 0; done < length; done += RUN) {
            int step = Math.min(RUN, length - done);
            for (int i = 0; i < step; i++) {
                scaled[i] = (float) ((samples[done + i] * binary + reference) * decimal);
            }
            floats.put(filled, scaled, 0, step);
            filled += step;
        }
    }

    /** Adds a value as it is. */
    void add(double value) {
        set(filled++, value);
    }

    /** Makes one of the values added so far a missing one. */
    void setMissing(int index) {
        set(index, Double.NaN);
    }

    /** Moves each value to its point of the bitmap, and hands over the cells. */
    Bytes finish() throws IOException {
        if (filled != count) {
            throw new IOException("it holds " + filled + " values, not " + count);
        }
        if (bitmap != null) {
            // From the end, so that no value is overwritten before it has moved.
            for (int point = points - 1, next = count - 1; point > next; point--) {
                boolean present =
                        (bitmap.array()[bitmap.offset() + (point >>> 3)] & (0x80 >>> (point & 7)))
                                != 0;
                set(
                        point,
                        present ? type.doubleAt(cells.array(), next-- * type.width()) : Double.NaN);
            }
        }
        return cells;
    }

    private void set(int index, double value) {
        type.putDouble(cells.array(), index * type.width(), value);
    }
}
