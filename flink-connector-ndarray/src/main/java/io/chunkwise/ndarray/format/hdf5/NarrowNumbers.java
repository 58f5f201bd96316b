package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.format.file.Encoding;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;

import java.util.function.LongUnaryOperator;

/**
 * Numbers that use only some of their cells' bits, as they do under the N-bit filter. They are read
 * as the ordinary type of their size.
 *
 * @param value converts a stored cell's bits to those of the ordinary type
 */
record NarrowNumbers(ElementType type, boolean bigEndian, LongUnaryOperator value)
        implements Encoding {

    static NarrowNumbers integers(ElementType type, boolean bigEndian, int offset, int precision) {
        int above = Long.SIZE - offset - precision;
        int unused = Long.SIZE - precision;
        return new NarrowNumbers(
                type,
                bigEndian,
                type.kind() == ElementType.Kind.INT
                        ? cell -> (cell << above) >> unused
                        : cell -> (cell << above) >>> unused);
    }

    /** A float with IEEE 754's rules, whose fields have other places and sizes. */
    record FloatLayout(
            int signAt,
            int exponentAt,
            int exponentBits,
            int mantissaAt,
            int mantissaBits,
            long bias) {

        NarrowNumbers numbers(ElementType type, boolean bigEndian) {
            return new NarrowNumbers(
                    type,
                    bigEndian,
                    type.width() == Float.BYTES
                            ? cell -> Float.floatToIntBits((float) value(cell))
                            : cell -> Double.doubleToLongBits(value(cell)));
        }

        private double value(long cell) {
            long exponent = (cell >>> exponentAt) & ((1L << exponentBits) - 1);
            long mantissa = (cell >>> mantissaAt) & ((1L << mantissaBits) - 1);
            double magnitude;
            if (exponent == (1L << exponentBits) - 1) {
                magnitude = mantissa == 0 ? Double.POSITIVE_INFINITY : Double.NaN;
            } else {
                long significand = exponent == 0 ? mantissa : mantissa | (1L << mantissaBits);
                magnitude =
                        Math.scalb(
                                (double) significand,
                                (int) (Math.max(1, exponent) - bias - mantissaBits));
            }
            return ((cell >>> signAt) & 1) == 0 ? magnitude : -magnitude;
        }
    }

    @Override
    public int storedWidth() {
        return type.width();
    }

    @Override
    public Cells decode(Bytes plain, int[] shape) {
        int length = plain.length();
        Bytes cells = Bytes.allocate(length);
        try (Cells stored = new Encoding.Fixed(type, bigEndian).decode(plain, shape)) {
            for (int at = 0; at < length; at += type.width()) {
                long cell = type.longAt(stored.bytes(), stored.offset() + at);
                type.putLong(cells.array(), at, value.applyAsLong(cell));
            }
        }
        return Cells.of(cells, Cells.packedStrides(shape, type.width()));
    }
}
