package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.memory.AllocationListener;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The native memory behind Arrow buffers. The allocator has no limit, since its callers debit a
 * {@link io.chunkwise.core.memory.ByteBudget}.
 */
@Internal
public final class ArrowMemory {

    private static final long ALIGNMENT = 64;

    /**
     * Rounds buffers up only to their alignment. By default Arrow rounds up to a power of two,
     * which would take more than the budgets count.
     */
    public static final BufferAllocator ALLOCATOR =
            new RootAllocator(
                    AllocationListener.NOOP,
                    Long.MAX_VALUE,
                    bytes -> (bytes + ALIGNMENT - 1) & -ALIGNMENT);

    private ArrowMemory() {}

    /**
     * A buffer's bytes, valid while it is open. Arrow's own accessors are slower, because they run
     * several checks for each value.
     */
    public static ByteBuffer view(ArrowBuf buffer) {
        return buffer.nioBuffer(0, Math.toIntExact(buffer.capacity()))
                .order(ByteOrder.LITTLE_ENDIAN);
    }
}
