package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.memory.AllocationListener;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/** The native memory behind Arrow buffers. Budgets limit it; the allocator does not. */
@Internal
public final class ArrowMemory {

    private static final long ALIGNMENT = 64;

    /** Arrow would round each buffer up to a power of two, which no budget expects. */
    public static final BufferAllocator ALLOCATOR =
            new RootAllocator(
                    AllocationListener.NOOP,
                    Long.MAX_VALUE,
                    bytes -> (bytes + ALIGNMENT - 1) & -ALIGNMENT);

    private ArrowMemory() {}
}
