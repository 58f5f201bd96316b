package io.chunkwise.index.row;

import io.chunkwise.index.dataset.ArrowMemory;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.memory.ArrowBuf;

/** Native bytes that grow as they are appended, and are then handed over as one Arrow buffer. */
@Internal
public final class NativeBuffer implements AutoCloseable {

    private static final long SMALLEST_CAPACITY = 256;

    private ArrowBuf buffer = ArrowMemory.ALLOCATOR.getEmpty();
    private long size;
    private long expectedSize;

    public long size() {
        return size;
    }

    /** Appends the low bytes of a number. */
    public void putInteger(long value, int bytes) {
        long at = extend(bytes);
        switch (bytes) {
            case Long.BYTES -> buffer.setLong(at, value);
            case Integer.BYTES -> buffer.setInt(at, (int) value);
            case Short.BYTES -> buffer.setShort(at, (int) value);
            default -> buffer.setByte(at, (int) value);
        }
    }

    public void put(byte[] bytes, int offset, int length) {
        long at = extend(length);
        buffer.setBytes(at, bytes, offset, length);
    }

    public void putZeros(long length) {
        long at = extend(length);
        buffer.setZero(at, length);
    }

    /** Hands over the bytes, and starts anew. The caller closes the result. */
    public ArrowBuf finish() {
        ArrowBuf finished = buffer.writerIndex(size);
        expectedSize = size + size / Short.SIZE;
        buffer = ArrowMemory.ALLOCATOR.getEmpty();
        size = 0;
        return finished;
    }

    @Override
    public void close() {
        finish().close();
    }

    private long extend(long bytes) {
        long at = size;
        size += bytes;
        if (size > buffer.capacity()) {
            long capacity =
                    Math.max(Math.max(SMALLEST_CAPACITY, expectedSize), Math.max(size, 2 * at));
            ArrowBuf larger = ArrowMemory.ALLOCATOR.buffer(capacity);
            larger.setBytes(0, buffer, 0, at);
            buffer.close();
            buffer = larger;
        }
        return at;
    }
}
