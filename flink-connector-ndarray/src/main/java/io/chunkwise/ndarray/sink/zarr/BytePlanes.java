package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.Shuffle;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

import static io.chunkwise.ndarray.codec.Shuffle.EVEN_BYTES;
import static io.chunkwise.ndarray.codec.Shuffle.EVEN_SHORTS;
import static io.chunkwise.ndarray.codec.Shuffle.highs;
import static io.chunkwise.ndarray.codec.Shuffle.lows;

/** The inverse of {@link Shuffle}: the first byte of every element, then the second, and so on. */
final class BytePlanes {

    private static final VarHandle INTS =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONGS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private BytePlanes() {}

    static void split(Bytes from, Bytes to, int width) {
        byte[] in = from.array();
        byte[] out = to.array();
        int count = width == 1 ? 0 : from.length() / width;
        int quick = width % Integer.BYTES == 0 ? count & -Long.BYTES : 0;
        for (int plane = 0; plane < width; plane++) {
            int source = from.offset() + plane;
            int target = to.offset() + plane * count;
            if (plane % Integer.BYTES == 0) {
                splitFour(in, source, width, out, target, count, quick);
            }
            for (int i = quick; i < count; i++) {
                out[target + i] = in[source + i * width];
            }
        }
        int done = count * width;
        System.arraycopy(in, from.offset() + done, out, to.offset() + done, from.length() - done);
    }

    /** Fills four planes, by transposing eight elements at a time in registers. */
    private static void splitFour(
            byte[] in, int source, int width, byte[] out, int target, int plane, int count) {
        for (int i = 0; i < count; i += Long.BYTES) {
            int at = source + i * width;
            long cells04 = pair(in, at, width);
            long cells15 = pair(in, at + width, width);
            long cells26 = pair(in, at + 2 * width, width);
            long cells37 = pair(in, at + 3 * width, width);
            long evenLow = lows(cells04, cells26, Short.SIZE, EVEN_SHORTS);
            long oddLow = lows(cells15, cells37, Short.SIZE, EVEN_SHORTS);
            long evenHigh = highs(cells04, cells26, Short.SIZE, EVEN_SHORTS);
            long oddHigh = highs(cells15, cells37, Short.SIZE, EVEN_SHORTS);
            putTwo(out, target + i, plane, evenLow, oddLow);
            putTwo(out, target + 2 * plane + i, plane, evenHigh, oddHigh);
        }
    }

    /**
     * Four bytes of one element in the low half, and the same four of the element four places later
     * in the high half.
     */
    private static long pair(byte[] in, int at, int width) {
        return Integer.toUnsignedLong((int) INTS.get(in, at))
                | ((long) (int) INTS.get(in, at + 4 * width) << Integer.SIZE);
    }

    private static void putTwo(byte[] out, int at, int plane, long even, long odd) {
        LONGS.set(out, at, lows(even, odd, Byte.SIZE, EVEN_BYTES));
        LONGS.set(out, at + plane, highs(even, odd, Byte.SIZE, EVEN_BYTES));
    }
}
