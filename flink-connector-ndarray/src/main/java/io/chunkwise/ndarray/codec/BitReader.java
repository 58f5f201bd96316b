package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Reads integers of any width, high bit first. For speed, a read that passes the end gives zeros,
 * so call {@link #require} before reading or {@link #requireNoOverrun} afterwards.
 */
@Internal
public final class BitReader {

    /** How many of the bits that {@link #peek} returns are certain to be the data's. */
    private static final int PEEKED_BITS = Long.SIZE - (Byte.SIZE - 1);

    private static final VarHandle LONGS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private final byte[] data;
    private final int end;

    /** In bits, from the start of the array. */
    private long position;

    public BitReader(Bytes bytes) {
        this(bytes.array(), bytes.offset() + bytes.length(), (long) bytes.offset() * Byte.SIZE);
    }

    private BitReader(byte[] data, int end, long position) {
        this.data = data;
        this.end = end;
        this.position = position;
    }

    /**
     * Returns a separate reader for the next bits. This reader moves on to the first byte after
     * them.
     */
    public BitReader take(long bits) throws IOException {
        require(bits);
        BitReader taken = new BitReader(data, end, position);
        position += bits;
        alignToByte();
        return taken;
    }

    /** An integer of 0 to 32 bits. */
    public int read(int bits) {
        int value = top(peek(position), bits);
        position += bits;
        return value;
    }

    /** An integer of 0 to 64 bits. */
    public long readLong(int bits) {
        int low = Math.min(bits, Integer.SIZE);
        return (Integer.toUnsignedLong(read(bits - low)) << low)
                | Integer.toUnsignedLong(read(low));
    }

    /** Fills {@code into[from..to)} with integers of 0 to 32 bits. */
    public void read(int bits, int[] into, int from, int to) {
        readAdding(bits, 0, into, from, to);
    }

    /** Fills {@code into[from..to)} with integers of 0 to 32 bits, and adds a base to each. */
    public void readAdding(int bits, int base, int[] into, int from, int to) {
        long at = position;
        for (int i = from; i < to; i++, at += bits) {
            into[i] = base + top(peek(at), bits);
        }
        position = at;
    }

    /**
     * Shifts each of {@code into[from..to)} left, and fills the new low bits with the next bits of
     * the data.
     */
    public void append(int bits, int[] into, int from, int to) {
        if (bits == 0) {
            return;
        }
        long at = position;
        int shift = Long.SIZE - bits;
        int i = from;
        if (4 * bits <= PEEKED_BITS) {
            for (; i + 4 <= to; i += 4, at += 4L * bits) {
                long word = peek(at);
                into[i] = (into[i] << bits) | (int) (word >>> shift);
                into[i + 1] = (into[i + 1] << bits) | (int) ((word << bits) >>> shift);
                into[i + 2] = (into[i + 2] << bits) | (int) ((word << (2 * bits)) >>> shift);
                into[i + 3] = (into[i + 3] << bits) | (int) ((word << (3 * bits)) >>> shift);
            }
        }
        for (; i < to; i++, at += bits) {
            into[i] = (into[i] << bits) | (int) (peek(at) >>> shift);
        }
        position = at;
    }

    /** Fills {@code into[from..to)} with unary numbers: each is so many zeros, and then a one. */
    public void readUnary(int[] into, int from, int to) throws IOException {
        long at = position;
        long codeStart = at;
        for (int i = from; i < to; ) {
            // With the bits reversed, the only work that one code must finish before the next is to
            // clear the lowest set bit.
            long ones = Long.reverse(peek(at)) & ((1L << PEEKED_BITS) - 1);
            if (ones == 0 && at >= (long) end * Byte.SIZE) {
                throw cutShort();
            }
            int previous = (int) (codeStart - at);
            for (; ones != 0 && i < to; ones &= ones - 1) {
                int one = Long.numberOfTrailingZeros(ones);
                into[i++] = one - previous;
                previous = one + 1;
            }
            codeStart = at + previous;
            at += PEEKED_BITS;
        }
        position = codeStart;
    }

    public void alignToByte() {
        position = (position + Byte.SIZE - 1) & -Byte.SIZE;
    }

    /** Fails unless this many bits are left. */
    public void require(long bits) throws IOException {
        if (bits > (long) end * Byte.SIZE - position) {
            throw cutShort();
        }
    }

    public void requireNoOverrun() throws IOException {
        require(0);
    }

    private long peek(long at) {
        long index = at >>> 3;
        long word = index + Long.BYTES <= end ? (long) LONGS.get(data, (int) index) : tail(index);
        return word << (at & (Byte.SIZE - 1));
    }

    private long tail(long index) {
        long word = 0;
        for (long i = index; i < index + Long.BYTES; i++) {
            word = (word << Byte.SIZE) | (i < end ? data[(int) i] & 0xff : 0);
        }
        return word;
    }

    /**
     * The word's highest bits. This takes two shifts, because Java treats a shift by 64 as a shift
     * by 0.
     */
    private static int top(long word, int bits) {
        return (int) ((word >>> 1) >>> (Long.SIZE - 1 - bits));
    }

    private static IOException cutShort() {
        return new IOException("the packed data ends before its last value");
    }
}
