package io.chunkwise.core.memory;

import org.apache.flink.annotation.Internal;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/**
 * A stretch of a byte array. An instance that owns a pooled array returns it on {@link #close},
 * after which nobody may touch it. Not closing is harmless: the array is then collected.
 */
@Internal
public final class Bytes implements AutoCloseable {

    /** The longest array that every JVM can allocate. */
    public static final int MAX_LENGTH = Integer.MAX_VALUE - 8;

    private final byte[] array;
    private final int offset;
    private final int length;
    private boolean owner;

    private Bytes(byte[] array, int offset, int length, boolean owner) {
        this.array = array;
        this.offset = offset;
        this.length = length;
        this.owner = owner;
    }

    /** Pooled bytes at offset 0, <b>not zeroed</b>. */
    public static Bytes allocate(int length) {
        return new Bytes(BufferPool.take(length), 0, length, /* owner= */ true);
    }

    public static Bytes wrap(byte[] array) {
        return new Bytes(array, 0, array.length, /* owner= */ false);
    }

    /** A part of these bytes, valid until they are closed. */
    public Bytes borrow(int from, int count) {
        Objects.checkFromIndexSize(from, count, length);
        return new Bytes(array, offset + from, count, /* owner= */ false);
    }

    /**
     * Returns a part of these bytes that takes over the pooled array. Closing this instance then
     * does nothing.
     */
    public Bytes narrow(int from, int count) {
        Bytes part = borrow(from, count);
        part.owner = owner;
        owner = false;
        return part;
    }

    public byte[] array() {
        return array;
    }

    public int offset() {
        return offset;
    }

    public int length() {
        return length;
    }

    /** A little-endian view whose position 0 is the first of these bytes. */
    public ByteBuffer buffer() {
        return ByteBuffer.wrap(array, offset, length).slice().order(ByteOrder.LITTLE_ENDIAN);
    }

    public InputStream stream() {
        return new ByteArrayInputStream(array, offset, length);
    }

    @Override
    public void close() {
        if (owner) {
            owner = false;
            BufferPool.give(array);
        }
    }
}
