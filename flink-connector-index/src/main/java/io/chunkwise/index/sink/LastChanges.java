package io.chunkwise.index.sink;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.ExternalSort;
import io.chunkwise.core.merge.LoserTree;
import io.chunkwise.core.merge.RecordCursor;
import io.chunkwise.core.merge.SpillFolder;

import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;

/**
 * The last change of each key since a checkpoint. A fragment has no id before its commit, and so
 * cannot come with deleted rows: the rows that later ones replace must never reach a data file.
 * What the budget cannot hold is spilled to the local disk.
 */
final class LastChanges implements Closeable {

    /** Takes a row, which is valid during the call. */
    @FunctionalInterface
    interface Output {
        void accept(RowData row) throws IOException, InterruptedException;
    }

    private final KeyEncoder keys;
    private final Projection rows;
    private final Projection deletedKeys;
    private final ByteBudget budget;
    private final SpillFolder spills;

    private ExternalSort sort;
    private byte[] record = new byte[0];

    /** Some columns of the input, as a binary row. */
    private record Projection(ProjectedRowData view, RowDataSerializer serializer) {

        static Projection of(RowType columns, RowType wanted) {
            return new Projection(
                    ProjectedRowData.from(
                            wanted.getFieldNames().stream()
                                    .mapToInt(columns::getFieldIndex)
                                    .toArray()),
                    // A NULL in a NOT NULL column must reach the writer, which names the column.
                    new RowDataSerializer(
                            wanted.getChildren().stream()
                                    .map(type -> type.copy(true))
                                    .toArray(LogicalType[]::new)));
        }

        BinaryRowData apply(RowData row) {
            return serializer.toBinaryRow(view.replaceRow(row));
        }
    }

    LastChanges(LanceTarget target, ByteBudget budget, SpillFolder spills) {
        this.keys = new KeyEncoder(target);
        this.rows = Projection.of(target.columns(), target.columns());
        this.deletedKeys = Projection.of(target.columns(), target.keyType());
        this.budget = budget;
        this.spills = spills;
        this.sort = new ExternalSort(budget, spills);
    }

    /** The row before an update counts as deleted, since the update may change its key. */
    void add(RowData change) throws IOException {
        DataOutputSerializer key = keys.encode(change);
        BinaryRowData row = (isDelete(change.getRowKind()) ? deletedKeys : rows).apply(change);
        sort.add(
                key.getSharedBuffer(),
                key.length(),
                row.getSegments()[0].getArray(),
                row.getOffset(),
                row.getSizeInBytes());
    }

    /**
     * Passes each key's last row to {@code upserts}, or only the key's columns to {@code deletes}
     * if its last change is a delete. Then it starts anew.
     */
    void drainTo(Output upserts, Output deletes) throws IOException, InterruptedException {
        try (ExternalSort full = sort) {
            sort = new ExternalSort(budget, spills);
            LoserTree<RecordCursor> sorted = full.sorted();
            // The sort is stable, so a record is its key's last if the next has another key.
            for (RecordCursor next = sorted.next(); next != null; ) {
                int keyLength = next.keyLength();
                int valueLength = next.valueLength();
                if (record.length < keyLength + valueLength) {
                    record = new byte[keyLength + valueLength];
                }
                System.arraycopy(
                        next.array(), next.keyOffset(), record, 0, keyLength + valueLength);
                next = sorted.next();
                if (next == null
                        || !Arrays.equals(
                                record,
                                0,
                                keyLength,
                                next.array(),
                                next.keyOffset(),
                                next.valueOffset())) {
                    emit(keyLength, valueLength, upserts, deletes);
                }
            }
        }
    }

    @Override
    public void close() throws IOException {
        try (spills) {
            sort.close();
        }
    }

    private void emit(int offset, int length, Output upserts, Output deletes)
            throws IOException, InterruptedException {
        // A binary row starts with its kind.
        boolean deleted = isDelete(RowKind.fromByteValue(record[offset]));
        BinaryRowData row =
                new BinaryRowData((deleted ? deletedKeys : rows).serializer().getArity());
        row.pointTo(MemorySegmentFactory.wrap(record), offset, length);
        (deleted ? deletes : upserts).accept(row);
    }

    private static boolean isDelete(RowKind kind) {
        return kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE;
    }
}
