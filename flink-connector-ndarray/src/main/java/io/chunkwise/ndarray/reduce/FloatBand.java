package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.grid.IndexRanges;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * The float32 bit patterns of one sign between two bounds, both included. Testing for that takes no
 * branch, which would stop vector code.
 */
record FloatBand(int least, int most) {

    private static final VarHandle INTS =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    /** From ranges of {@link ValueRanges#floatKey}. Positive bands come first, as most data is. */
    static List<FloatBand> of(IndexRanges keys) {
        List<FloatBand> bands = new ArrayList<>();
        for (int range = keys.rangeCount() - 1; range >= 0; range--) {
            int first = (int) keys.start(range);
            int last = (int) (keys.end(range) - 1);
            if (last >= 0) {
                bands.add(new FloatBand(Math.max(first, 0), last));
            }
            if (first < 0) {
                bands.add(
                        new FloatBand(
                                ValueRanges.flip(Math.min(last, -1)), ValueRanges.flip(first)));
            }
        }
        return bands;
    }

    /** How many of the stored cells lie in the band. */
    int count(byte[] data, int at, int length) {
        int outside = 0;
        for (int i = 0; i < length; i++) {
            outside += outside((int) INTS.get(data, at + i * Float.BYTES), least, most);
        }
        return length - outside;
    }

    /** Clears the mask outside the band. */
    void keep(int[] bits, int length, int[] mask) {
        for (int i = 0; i < length; i++) {
            mask[i] &= outside(bits[i], least, most) ^ 1;
        }
    }

    /** Sets the mask inside the band. */
    void mark(int[] bits, int length, int[] mask) {
        for (int i = 0; i < length; i++) {
            mask[i] |= outside(bits[i], least, most) ^ 1;
        }
    }

    /** 1 or 0. The differences add up to the band's width, so outside it one is negative. */
    private static int outside(int bits, int least, int most) {
        return ((bits - least) | (most - bits)) >>> 31;
    }
}
