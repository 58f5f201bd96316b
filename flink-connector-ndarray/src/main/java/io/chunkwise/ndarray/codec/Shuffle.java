package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Stores the first byte of every element, then the second, and so on. Bytes after the last whole
 * element stay where they are.
 */
@Internal
public record Shuffle(int width) implements Codec {

    private static final VarHandle LONGS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    public static final long EVEN_BYTES = 0x00ff00ff00ff00ffL;
    public static final long EVEN_SHORTS = 0x0000ffff0000ffffL;
    private static final long LOW_INT = 0xffffffffL;

    @Override
    public Bytes decode(Bytes encoded, int decodedLength) {
        Bytes decoded = Bytes.allocate(encoded.length());
        unshuffleBytes(encoded, decoded, Math.max(1, width));
        return decoded;
    }

    @Override
    public long encodedLength(int decodedLength) {
        return decodedLength;
    }

    static void unshuffleBytes(Bytes from, Bytes to, int width) {
        byte[] in = from.array();
        byte[] out = to.array();
        int count = from.length() / width;
        int done =
                switch (width) {
                    case Short.BYTES -> unshuffleShorts(in, from.offset(), out, to.offset(), count);
                    case Integer.BYTES -> unshuffleInts(in, from.offset(), out, to.offset(), count);
                    case Long.BYTES -> unshuffleLongs(in, from.offset(), out, to.offset(), count);
                    default -> 0;
                };
        for (int plane = 0; plane < width && done < count; plane++) {
            int source = from.offset() + plane * count;
            int target = to.offset() + plane;
            for (int i = done; i < count; i++) {
                out[target + i * width] = in[source + i];
            }
        }
        copyTail(from, to, count * width);
    }

    /** Transposes eight elements at a time in registers, and returns how many it did. */
    private static int unshuffleInts(byte[] in, int source, byte[] out, int target, int count) {
        int second = source + count;
        int third = second + count;
        int fourth = third + count;
        int words = count / Long.BYTES;
        for (int word = 0; word < words; word++) {
            int from = word * Long.BYTES;
            long a = (long) LONGS.get(in, source + from);
            long b = (long) LONGS.get(in, second + from);
            long c = (long) LONGS.get(in, third + from);
            long d = (long) LONGS.get(in, fourth + from);
            long evenLow = lows(a, b, Byte.SIZE, EVEN_BYTES);
            long oddLow = highs(a, b, Byte.SIZE, EVEN_BYTES);
            long evenHigh = lows(c, d, Byte.SIZE, EVEN_BYTES);
            long oddHigh = highs(c, d, Byte.SIZE, EVEN_BYTES);
            putShorts(
                    out,
                    target + from * Integer.BYTES,
                    Long.BYTES,
                    evenLow,
                    evenHigh,
                    oddLow,
                    oddHigh);
        }
        return words * Long.BYTES;
    }

    private static int unshuffleShorts(byte[] in, int source, byte[] out, int target, int count) {
        int second = source + count;
        int words = count / Long.BYTES;
        for (int word = 0; word < words; word++) {
            int from = word * Long.BYTES;
            long a = (long) LONGS.get(in, source + from);
            long b = (long) LONGS.get(in, second + from);
            long even = lows(a, b, Byte.SIZE, EVEN_BYTES);
            long odd = highs(a, b, Byte.SIZE, EVEN_BYTES);
            putInts(
                    out,
                    target + from * Short.BYTES,
                    Long.BYTES,
                    lows(even, odd, Short.SIZE, EVEN_SHORTS),
                    highs(even, odd, Short.SIZE, EVEN_SHORTS));
        }
        return words * Long.BYTES;
    }

    private static int unshuffleLongs(byte[] in, int source, byte[] out, int target, int count) {
        int whole = count & -Long.BYTES;
        for (int i = 0; i < whole; i += Long.BYTES) {
            long a = (long) LONGS.get(in, source + i);
            long b = (long) LONGS.get(in, source + count + i);
            long c = (long) LONGS.get(in, source + 2 * count + i);
            long d = (long) LONGS.get(in, source + 3 * count + i);
            long e = (long) LONGS.get(in, source + 4 * count + i);
            long f = (long) LONGS.get(in, source + 5 * count + i);
            long g = (long) LONGS.get(in, source + 6 * count + i);
            long h = (long) LONGS.get(in, source + 7 * count + i);
            int at = target + i * Long.BYTES;
            putShorts(
                    out,
                    at,
                    2 * Long.BYTES,
                    lows(a, b, Byte.SIZE, EVEN_BYTES),
                    lows(c, d, Byte.SIZE, EVEN_BYTES),
                    lows(e, f, Byte.SIZE, EVEN_BYTES),
                    lows(g, h, Byte.SIZE, EVEN_BYTES));
            putShorts(
                    out,
                    at + Long.BYTES,
                    2 * Long.BYTES,
                    highs(a, b, Byte.SIZE, EVEN_BYTES),
                    highs(c, d, Byte.SIZE, EVEN_BYTES),
                    highs(e, f, Byte.SIZE, EVEN_BYTES),
                    highs(g, h, Byte.SIZE, EVEN_BYTES));
        }
        return whole;
    }

    /** Transposes 4 x 4 shorts, and writes the four words a step apart. */
    private static void putShorts(byte[] out, int at, int step, long a, long b, long c, long d) {
        putInts(
                out,
                at,
                2 * step,
                lows(a, b, Short.SIZE, EVEN_SHORTS),
                lows(c, d, Short.SIZE, EVEN_SHORTS));
        putInts(
                out,
                at + step,
                2 * step,
                highs(a, b, Short.SIZE, EVEN_SHORTS),
                highs(c, d, Short.SIZE, EVEN_SHORTS));
    }

    /** Transposes 2 x 2 ints, and writes the two words a step apart. */
    private static void putInts(byte[] out, int at, int step, long a, long b) {
        LONGS.set(out, at, (a & LOW_INT) | (b << Integer.SIZE));
        LONGS.set(out, at + step, (a >>> Integer.SIZE) | (b & ~LOW_INT));
    }

    /** Interleaves the even lanes of two words. */
    public static long lows(long first, long second, int laneBits, long evenLanes) {
        return first ^ (differingBits(first, second, laneBits, evenLanes) << laneBits);
    }

    /** Interleaves the odd lanes of two words. */
    public static long highs(long first, long second, int laneBits, long evenLanes) {
        return second ^ differingBits(first, second, laneBits, evenLanes);
    }

    /**
     * The JIT compiler computes this once for a pair of calls to {@link #lows} and {@link #highs}.
     */
    private static long differingBits(long first, long second, int laneBits, long evenLanes) {
        return ((first >>> laneBits) ^ second) & evenLanes;
    }

    /**
     * Undoes a shuffle of single bits instead of bytes. The number of elements must be a multiple
     * of 8.
     */
    static void unshuffleBits(Bytes from, Bytes to, int width) {
        byte[] in = from.array();
        byte[] out = to.array();
        int groups = from.length() / width / Byte.SIZE;
        for (int plane = 0; plane < width; plane++) {
            for (int group = 0; group < groups; group++) {
                long square = 0;
                for (int bit = 0; bit < Byte.SIZE; bit++) {
                    square |=
                            (in[from.offset() + (plane * Byte.SIZE + bit) * groups + group] & 0xffL)
                                    << (bit * Byte.SIZE);
                }
                square = swapBits(square, 7, 0x00aa00aa00aa00aaL);
                square = swapBits(square, 14, 0x0000cccc0000ccccL);
                square = swapBits(square, 28, 0x00000000f0f0f0f0L);
                for (int i = 0; i < Byte.SIZE; i++) {
                    out[to.offset() + (group * Byte.SIZE + i) * width + plane] =
                            (byte) (square >>> (i * Byte.SIZE));
                }
            }
        }
        copyTail(from, to, groups * Byte.SIZE * width);
    }

    /** One step of transposing 8 x 8 bits: swaps the masked bits with those further up. */
    private static long swapBits(long bits, int distance, long mask) {
        long differing = (bits ^ (bits >>> distance)) & mask;
        return bits ^ differing ^ (differing << distance);
    }

    private static void copyTail(Bytes from, Bytes to, int start) {
        System.arraycopy(
                from.array(),
                from.offset() + start,
                to.array(),
                to.offset() + start,
                from.length() - start);
    }
}
