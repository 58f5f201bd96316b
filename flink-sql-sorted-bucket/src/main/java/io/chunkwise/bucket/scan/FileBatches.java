package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.batch.BatchKeys;
import io.chunkwise.bucket.batch.KeyedBatches;
import io.chunkwise.bucket.parquet.BatchReader;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Arrays;
import java.util.List;

/** The batches of one file, with the columns that its path gives. */
final class FileBatches extends KeyedBatches {

    private final BatchReader reader;
    private final List<ColumnOrigin> sources;
    private final @Nullable KeyCheck check;
    private final ByteBudget.Lease lease;
    private final Closeable file;
    private final Vector[] columns;
    private final BatchKeys keys = new BatchKeys();

    /**
     * Where a column comes from.
     *
     * @param stored its position among the columns that are decoded, or -1 if every row has the
     *     value {@code constant}
     */
    record ColumnOrigin(int stored, @Nullable Object constant) {}

    /**
     * @param check null if the rows need no key
     */
    FileBatches(
            RowType type,
            BatchReader reader,
            List<ColumnOrigin> sources,
            @Nullable KeyCheck check,
            ByteBudget.Lease lease,
            Closeable file) {
        super(type);
        this.reader = reader;
        this.sources = sources;
        this.check = check;
        this.lease = lease;
        this.file = file;
        this.columns = new Vector[sources.size()];
        Arrays.setAll(
                columns,
                at ->
                        sources.get(at).stored() < 0
                                ? new Vector(type.getTypeAt(at))
                                : reader.column(sources.get(at).stored()));
    }

    @Override
    public long rowBytes() {
        return reader.rowBytes();
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    @Override
    protected int nextBatch() throws IOException {
        // A selective filter or a sort may read for long without returning to Flink.
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("The scan was cancelled.");
        }
        int count = reader.next();
        lease.resize(reader.heldBytes());
        for (int at = 0; at < columns.length; at++) {
            if (sources.get(at).stored() < 0 && columns[at].size != count) {
                repeat(sources.get(at).constant(), columns[at].reset(count));
            }
        }
        keys.reset(count);
        if (check != null && count > 0) {
            check.fill(columns, count, keys);
        }
        return count;
    }

    @Override
    protected Vector computeColumn(int position, Vector into) {
        return columns[position];
    }

    @Override
    protected BatchKeys computeKeys(BatchKeys into) {
        return keys;
    }

    private static void repeat(@Nullable Object value, Vector into) {
        for (int row = 0; row < into.size; row++) {
            into.set(row, value);
        }
    }
}
