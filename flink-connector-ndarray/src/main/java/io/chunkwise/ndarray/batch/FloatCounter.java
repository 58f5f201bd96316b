package io.chunkwise.ndarray.batch;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Counts the stored 32-bit floats that lie in a range, without widening them. Floats of one sign
 * are ordered as their bits are, and the JIT compiler turns a count of integers into vector
 * instructions, which it does not do for comparisons of floats.
 */
final class FloatCounter {

    private static final int SIGN = Integer.MIN_VALUE;

    private final double fill;
    private int[] bits = {};

    /**
     * @param fill the stored value that means "missing", as NaN does too. Neither is counted.
     */
    FloatCounter(double fill) {
        this.fill = fill;
    }

    /** Counts among consecutive little-endian floats. Both ends belong to the range. */
    int count(byte[] data, int position, int length, double least, double most) {
        bits = bits.length < length ? new int[length] : bits;
        ByteBuffer.wrap(data, position, length * Float.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .asIntBuffer()
                .get(bits, 0, length);
        int missing = least <= fill && fill <= most ? countValues(length, fill, fill) : 0;
        return countValues(length, least, most) - missing;
    }

    private int countValues(int length, double least, double most) {
        float low = (float) least < least ? Math.nextUp((float) least) : (float) least;
        float high = (float) most > most ? Math.nextDown((float) most) : (float) most;
        return countMagnitudes(length, 0, low, high) + countMagnitudes(length, SIGN, -high, -low);
    }

    private int countMagnitudes(int length, int sign, float low, float high) {
        if (high < 0 || high < low) {
            return 0;
        }
        int first = sign | Float.floatToRawIntBits(Math.max(low, 0f));
        int last = sign | Float.floatToRawIntBits(Math.abs(high));
        int[] cells = bits;
        int outside = 0;
        for (int i = 0; i < length; i++) {
            outside += ((cells[i] - first) | (last - cells[i])) >>> (Integer.SIZE - 1);
        }
        return length - outside;
    }
}
