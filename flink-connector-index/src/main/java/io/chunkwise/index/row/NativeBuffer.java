package io.chunkwise.index.row;

import io.chunkwise.index.dataset.ArrowMemory;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.memory.ArrowBuf;

import java.nio.ByteBuffer;

import static org.apache.flink.util.Preconditions.checkState;

/** Native bytes that grow as they are appended, and are then handed over as one Arrow buffer. */
@Internal
public final class NativeBuffer implements AutoCloseable {

    private static final long SMALLEST_CAPACITY = 256;
    private static final long LARGEST_CAPACITY = Integer.MAX_VALUE - SMALLEST_CAPACITY;

    private ArrowBuf buffer = ArrowMemory.ALLOCATOR.getEmpty();
    private ByteBuffer view = ArrowMemory.view(buffer);
    private long size;
    private long expectedSize;

    public long size() {
        return size;
    }

    /** Appends the low bytes of a number. */
    public void putInteger(long value, int bytes) {
        int at = extend(bytes);
        switch (bytes) {
            case Long.BYTES -> view.putLong(at, value);
            case Integer.BYTES -> view.putInt(at, (int) value);
            case Short.BYTES -> view.putShort(at, (short) value);
            default -> view.put(at, (byte) value);
        }
    }

    public void put(byte[] bytes, int offset, int length) {
        int at = extend(length);
        view.put(at, bytes, offset, length);
    }

    public void putZeros(long length) {
        int at = extend(length);
        buffer.setZero(at, length);
    }

    /** Hands over the bytes, and starts anew. The caller closes the result. */
    public ArrowBuf finish() {
        ArrowBuf finished = buffer.writerIndex(size);
        expectedSize = size + size / Short.SIZE;
        use(ArrowMemory.ALLOCATOR.getEmpty());
        size = 0;
        return finished;
    }

    @Override
    public void close() {
        finish().close();
    }

    private int extend(long bytes) {
        int at = (int) size;
        size += bytes;
        if (size > view.capacity()) {
            grow(at);
        }
        return at;
    }

    private void grow(long used) {
        checkState(size <= LARGEST_CAPACITY, "One column of a batch cannot hold %s bytes.", size);
        long capacity =
                Math.max(Math.max(SMALLEST_CAPACITY, expectedSize), Math.max(size, 2 * used));
        ArrowBuf larger = ArrowMemory.ALLOCATOR.buffer(Math.min(LARGEST_CAPACITY, capacity));
        larger.setBytes(0, buffer, 0, used);
        buffer.close();
        use(larger);
    }

    private void use(ArrowBuf next) {
        buffer = next;
        view = ArrowMemory.view(next);
    }
}
