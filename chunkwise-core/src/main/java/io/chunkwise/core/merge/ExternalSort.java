package io.chunkwise.core.merge;

import io.chunkwise.core.memory.ByteBudget;

import org.apache.flink.annotation.Internal;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Sorts records by the unsigned bytes of their keys, spilling what the budget cannot hold. The sort
 * is stable. One instance sorts once, on one thread at a time.
 */
@Internal
public final class ExternalSort implements Closeable {

    private static final long MAX_LEASE_STEP_BYTES = 1 << 20;

    private final ByteBudget budget;

    private final long leaseStepBytes;
    private final SpilledRuns<RecordCursor> runs;
    private final List<ByteBudget.Lease> leases = new ArrayList<>();

    private SortBuffer buffer = new SortBuffer();
    private long leasedBytes;
    private long widestRecord;

    public ExternalSort(ByteBudget budget, SpillFolder folder) {
        this.budget = budget;
        this.runs = new SpilledRuns<>(folder, new RecordFiles());
        this.leaseStepBytes =
                Math.max(
                        4L * RecordFiles.BUFFER, Math.min(MAX_LEASE_STEP_BYTES, budget.size() / 8));
    }

    /** Copies a record in. Its key starts at offset 0. */
    public void add(byte[] key, int keyLength, byte[] value, int valueOffset, int valueLength)
            throws IOException {
        if (leases.isEmpty()) {
            // The first lease is taken even over budget. Otherwise a full budget would spill each
            // record to a file of its own.
            leases.add(budget.reserve(leaseStepBytes));
            leasedBytes = leaseStepBytes;
        }
        buffer.add(key, keyLength, value, valueOffset, valueLength);
        widestRecord = Math.max(widestRecord, (long) keyLength + valueLength);
        if (buffer.bytes() > leasedBytes) {
            long more = Math.max(leaseStepBytes, buffer.bytes() - leasedBytes);
            ByteBudget.Lease lease = budget.tryAcquire(more);
            if (lease == null) {
                spill();
            } else {
                leases.add(lease);
                leasedBytes += more;
            }
        }
    }

    /** Ends the input. The result is valid until this sort is closed, which also closes it. */
    public LoserTree<RecordCursor> sorted() throws IOException {
        if (runs.isEmpty()) {
            return new LoserTree<>(List.of(buffer.sorted()), null);
        }
        spill();
        return runs.merge(
                RecordCursor::compareKeys, budget, Math.max(RecordFiles.BUFFER, widestRecord));
    }

    @Override
    public void close() throws IOException {
        release();
        runs.close();
    }

    private void spill() throws IOException {
        runs.add(new LoserTree<>(List.of(buffer.sorted()), null));
        release();
    }

    private void release() {
        buffer = new SortBuffer();
        leases.forEach(ByteBudget.Lease::close);
        leases.clear();
    }
}
