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
        int whole = count & -Long.BYTES;
        for (int i = 0; i < whole; i += Long.BYTES) {
            long a = (long) LONGS.get(in, source + i);
            long b = (long) LONGS.get(in, source + count + i);
            long c = (long) LONGS.get(in, source + 2 * count + i);
            long d = (long) LONGS.get(in, source + 3 * count + i);
            long evenLow = lows(a, b, 8, 0x00ff00ff00ff00ffL);
            long oddLow = highs(a, b, 8, 0x00ff00ff00ff00ffL);
            long evenHigh = lows(c, d, 8, 0x00ff00ff00ff00ffL);
            long oddHigh = highs(c, d, 8, 0x00ff00ff00ff00ffL);
            long cells04 = lows(evenLow, evenHigh, 16, 0x0000ffff0000ffffL);
            long cells26 = highs(evenLow, evenHigh, 16, 0x0000ffff0000ffffL);
            long cells15 = lows(oddLow, oddHigh, 16, 0x0000ffff0000ffffL);
            long cells37 = highs(oddLow, oddHigh, 16, 0x0000ffff0000ffffL);
            int at = target + i * Integer.BYTES;
            LONGS.set(out, at, lows(cells04, cells15, 32, 0xffffffffL));
            LONGS.set(out, at + 8, lows(cells26, cells37, 32, 0xffffffffL));
            LONGS.set(out, at + 16, highs(cells04, cells15, 32, 0xffffffffL));
            LONGS.set(out, at + 24, highs(cells26, cells37, 32, 0xffffffffL));
        }
        return whole;
    }

    private static int unshuffleShorts(byte[] in, int source, byte[] out, int target, int count) {
        int whole = count & -Long.BYTES;
        for (int i = 0; i < whole; i += Long.BYTES) {
            long a = (long) LONGS.get(in, source + i);
            long b = (long) LONGS.get(in, source + count + i);
            long even = lows(a, b, 8, 0x00ff00ff00ff00ffL);
            long odd = highs(a, b, 8, 0x00ff00ff00ff00ffL);
            long cells0145 = lows(even, odd, 16, 0x0000ffff0000ffffL);
            long cells2367 = highs(even, odd, 16, 0x0000ffff0000ffffL);
            int at = target + i * Short.BYTES;
            LONGS.set(out, at, lows(cells0145, cells2367, 32, 0xffffffffL));
            LONGS.set(out, at + 8, highs(cells0145, cells2367, 32, 0xffffffffL));
        }
        return whole;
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
            long lanes = 0x00ff00ff00ff00ffL;
            int at = target + i * Long.BYTES;
            putAlternate(
                    out,
                    at,
                    lows(a, b, 8, lanes),
                    lows(c, d, 8, lanes),
                    lows(e, f, 8, lanes),
                    lows(g, h, 8, lanes));
            putAlternate(
                    out,
                    at + 8,
                    highs(a, b, 8, lanes),
                    highs(c, d, 8, lanes),
                    highs(e, f, 8, lanes),
                    highs(g, h, 8, lanes));
        }
        return whole;
    }

    /** Writes every other one of eight longs, given the four 16-bit quarters of each. */
    private static void putAlternate(
            byte[] out, int at, long first, long second, long third, long fourth) {
        long low04 = lows(first, second, 16, 0x0000ffff0000ffffL);
        long low26 = highs(first, second, 16, 0x0000ffff0000ffffL);
        long high04 = lows(third, fourth, 16, 0x0000ffff0000ffffL);
        long high26 = highs(third, fourth, 16, 0x0000ffff0000ffffL);
        LONGS.set(out, at, lows(low04, high04, 32, 0xffffffffL));
        LONGS.set(out, at + 16, lows(low26, high26, 32, 0xffffffffL));
        LONGS.set(out, at + 32, highs(low04, high04, 32, 0xffffffffL));
        LONGS.set(out, at + 48, highs(low26, high26, 32, 0xffffffffL));
    }

    /** Interleaves the even lanes of two words. */
    private static long lows(long first, long second, int laneBits, long evenLanes) {
        return (first & evenLanes) | ((second & evenLanes) << laneBits);
    }

    /** Interleaves the odd lanes of two words. */
    private static long highs(long first, long second, int laneBits, long evenLanes) {
        return ((first >>> laneBits) & evenLanes) | (second & ~evenLanes);
    }

    /** The same for single bits. The number of elements must be a multiple of 8. */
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
