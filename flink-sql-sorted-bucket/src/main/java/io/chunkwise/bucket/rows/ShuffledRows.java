package io.chunkwise.bucket.rows;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.ExternalSort;
import io.chunkwise.core.merge.LoserTree;
import io.chunkwise.core.merge.RecordCursor;
import io.chunkwise.core.merge.SpillFolder;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * The rows that were shuffled to a reader from a table without buckets. It sorts them by bucket and
 * key, and spills under its budget. Buckets must be read in ascending order.
 */
@Internal
public final class ShuffledRows extends RecordRows {

    private static final byte[] NOTHING = {};

    private final ExternalSort sort;
    private final RowPacker packer;
    private final DataOutputSerializer key = new DataOutputSerializer(64);
    private @Nullable LoserTree<RecordCursor> sorted;
    private int bucket;

    /** A record that has been read, but belongs to a later bucket than the current one. */
    private @Nullable RecordCursor waiting;

    public ShuffledRows(RowType type, ByteBudget budget, SpillFolder spills) {
        super(type);
        sort = new ExternalSort(budget, spills);
        packer = new RowPacker(type);
    }

    /** Adds the input's current row. */
    public void add(int itsBucket, KeyedRows input) throws IOException {
        key.clear();
        key.writeInt(itsBucket);
        writeKey(input, NOTHING, 0, key);
        int length = packer.pack(input.row()).getSizeInBytes();
        sort.add(key.getSharedBuffer(), key.length(), packer.bytes(), 0, length);
    }

    /** Makes {@link #advance} give the rows of this bucket. */
    public ShuffledRows selectBucket(int newBucket) {
        bucket = newBucket;
        return this;
    }

    @Override
    public boolean advance() throws IOException {
        if (sorted == null) {
            sorted = sort.sorted();
        }
        RecordCursor next = waiting == null ? sorted.next() : waiting;
        if (next == null) {
            return false;
        }
        int itsBucket = (int) ((next.prefix() ^ Long.MIN_VALUE) >>> Integer.SIZE);
        checkState(itsBucket >= bucket, "The rows of bucket %s came without its split.", itsBucket);
        waiting = itsBucket == bucket ? null : next;
        return itsBucket == bucket && setCurrent(next, Integer.BYTES);
    }

    /** Fails if a bucket's rows were never asked for, which would lose them from a result. */
    public void requireAllRead() throws IOException {
        selectBucket(Integer.MAX_VALUE).advance();
    }

    @Override
    public void close() throws IOException {
        sort.close();
    }
}
