package io.chunkwise.expression.step;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.util.FileUtils;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;

/**
 * Memory for small tables. It comes from the heap up to an allowance, and past that from a scratch
 * file that is mapped into memory, which the operating system pages in and out.
 */
@Internal
public final class Pages implements Closeable {
    private final long allowance;
    private final ByteBudget.Lease lease;
    private final SpillFolder spills;
    private @Nullable FileChannel file;
    private long heapBytes;

    /** Takes ownership of the spill folder, and closes it in {@link #close}. */
    public Pages(ByteBudget budget, long allowance, SpillFolder spills) {
        this.allowance = allowance;
        this.lease = budget.reserve(0);
        this.spills = spills;
    }

    MemorySegment allocate(int bytes) throws IOException {
        if (heapBytes + bytes <= allowance) {
            heapBytes += bytes;
            lease.resize(heapBytes);
            return MemorySegmentFactory.allocateUnpooledSegment(bytes);
        }
        if (file == null) {
            file =
                    FileChannel.open(
                            spills.newFile(),
                            StandardOpenOption.CREATE_NEW,
                            StandardOpenOption.READ,
                            StandardOpenOption.WRITE);
        }
        // Writing the page first makes a full disk an exception here, and not a fault in memory
        // later.
        long start = file.position();
        FileUtils.writeCompletely(file, ByteBuffer.allocate(bytes));
        return MemorySegmentFactory.wrapOffHeapMemory(
                file.map(FileChannel.MapMode.READ_WRITE, start, bytes));
    }

    @Override
    public void close() throws IOException {
        lease.close();
        try (spills) {
            if (file != null) {
                file.close();
            }
        }
    }
}
