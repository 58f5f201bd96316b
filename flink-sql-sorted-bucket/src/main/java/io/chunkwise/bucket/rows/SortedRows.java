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

/** Takes rows in any order, and then gives them back by key. It spills under its budget. */
@Internal
public final class SortedRows extends RecordRows {

    private final ExternalSort sort;
    private final RowPacker packer;
    private final DataOutputSerializer key = new DataOutputSerializer(64);

    private @Nullable LoserTree<RecordCursor> sorted;

    public SortedRows(RowType type, ByteBudget budget, SpillFolder spills) {
        super(type);
        sort = new ExternalSort(budget, spills);
        packer = new RowPacker(type);
    }

    /** Adds the input's current row. Within a key, rows are ordered by the further bytes. */
    public void add(KeyedRows input, byte[] further, int furtherLength) throws IOException {
        key.clear();
        writeKey(input, further, furtherLength, key);
        int length = packer.pack(input.row()).getSizeInBytes();
        sort.add(key.getSharedBuffer(), key.length(), packer.bytes(), 0, length);
    }

    /** Ends the input, and does the work that must precede the first row. */
    public LoserTree<RecordCursor> finish() throws IOException {
        if (sorted == null) {
            sorted = sort.sorted();
        }
        return sorted;
    }

    @Override
    public boolean advance() throws IOException {
        RecordCursor next = finish().next();
        return next != null && setCurrent(next);
    }

    @Override
    public void close() throws IOException {
        sort.close();
    }
}
