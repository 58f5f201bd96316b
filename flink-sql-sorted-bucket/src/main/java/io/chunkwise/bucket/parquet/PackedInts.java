package io.chunkwise.bucket.parquet;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * Decodes Parquet's RLE encoding, in which each group of values is either repeated or bit-packed.
 */
final class PackedInts {

    /** How many spare bytes the array needs after the data, because the data is read as longs. */
    static final int SLACK = Long.BYTES;

    private static final VarHandle LONGS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final byte[] bytes;
    private final int end;
    private final int width;
    private final long mask;

    private long bit;
    private long leftInGroup;
    private boolean packed;
    private int repeated;

    PackedInts(byte[] bytes, int start, int end, int width) {
        checkArgument(width >= 0 && width <= 32, "a page is corrupt: values of %s bits", width);
        this.bytes = bytes;
        this.end = end;
        this.width = width;
        this.mask = (1L << width) - 1;
        this.bit = 8L * start;
    }

    /** Whether the next values all repeat this value, as the levels of most pages are. */
    boolean repeats(int value, int count) {
        if (leftInGroup == 0) {
            startGroup();
        }
        return !packed && repeated == value && leftInGroup >= count;
    }

    void read(int[] into, int from, int count) {
        for (int at = from; at < from + count; ) {
            if (leftInGroup == 0) {
                startGroup();
            }
            int stop = at + (int) Math.min(leftInGroup, from + count - at);
            leftInGroup -= stop - at;
            if (packed) {
                long next = bit;
                for (; at < stop; at++, next += width) {
                    into[at] =
                            (int)
                                    (((long) LONGS.get(bytes, (int) (next >>> 3)) >>> (next & 7))
                                            & mask);
                }
                bit = next;
            } else {
                Arrays.fill(into, at, stop, repeated);
                at = stop;
            }
            checkArgument(bit <= 8L * end, "a page is corrupt: it ends before its last value");
        }
    }

    private void startGroup() {
        int at = (int) (bit >>> 3);
        long header = 0;
        int shift = 0;
        do {
            header |= (bytes[at] & 0x7FL) << shift;
            shift += 7;
        } while (bytes[at++] < 0 && shift < Integer.SIZE);
        packed = (header & 1) == 1;
        leftInGroup = packed ? (header >>> 1) * 8 : header >>> 1;
        if (!packed) {
            repeated = (int) ((long) LONGS.get(bytes, at) & mask);
            at += (width + 7) / 8;
        }
        bit = 8L * at;
    }
}
