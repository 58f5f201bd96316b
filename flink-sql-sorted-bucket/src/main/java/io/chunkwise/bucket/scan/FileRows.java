package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.parquet.BatchReader;
import io.chunkwise.bucket.parquet.BatchRow;
import io.chunkwise.bucket.rows.KeyedRows;
import io.chunkwise.core.memory.ByteBudget;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Arrays;

/** The rows of one file, decoded a batch at a time. */
final class FileRows extends KeyedRows {

    private final BatchReader batches;
    private final BatchRow view;
    private final @Nullable KeyCheck keys;
    private final ByteBudget.Lease lease;
    private final Closeable file;
    private final long[] prefixes;
    private final byte[][] rests;

    private int next;
    private int count;

    /**
     * @param keys null if the rows need no key
     */
    FileRows(
            BatchReader batches,
            BatchRow view,
            @Nullable KeyCheck keys,
            ByteBudget.Lease lease,
            Closeable file) {
        this.batches = batches;
        this.view = view;
        this.keys = keys;
        this.lease = lease;
        this.file = file;
        this.prefixes = new long[batches.capacity()];
        this.rests = new byte[batches.capacity()][];
        Arrays.fill(rests, rest());
    }

    @Override
    public boolean advance() throws IOException {
        if (next == count && !load()) {
            return false;
        }
        int at = next++;
        view.moveTo(at);
        return standOn(prefixes[at], rests[at], view);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    private boolean load() throws IOException {
        // A selective filter or a sort may read for long without returning to Flink.
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("The scan was cancelled.");
        }
        next = 0;
        count = batches.next();
        lease.resize(batches.heldBytes());
        if (keys != null) {
            keys.fill(view, count, prefixes, rests);
        }
        return count > 0;
    }
}
