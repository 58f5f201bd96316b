package io.chunkwise.bucket.source;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.batch.BatchRows;
import io.chunkwise.bucket.batch.KeyedBatches;
import io.chunkwise.bucket.rows.KeyBuffer;
import io.chunkwise.bucket.rows.KeyedRows;
import io.chunkwise.bucket.rows.RowPacker;
import io.chunkwise.bucket.rows.Workspace;
import io.chunkwise.bucket.scan.ScanStep;

import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.util.Collector;
import org.apache.flink.util.ExceptionUtils;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.LongStream;

/** Calls a user's function with each key's rows. */
record CoGroupOutput<T>(List<BucketTable> tables, KeyGroupFunction<T> function)
        implements SplitOutput<T> {

    @Override
    public int budgetShares() {
        return tables.size() * ScanStep.BUFFER_SHARES;
    }

    @Override
    public Records<T> open(List<KeyedBatches> inputs, Workspace workspace) throws IOException {
        List<GroupedTable> sides = new ArrayList<>();
        for (int at = 0; at < inputs.size(); at++) {
            sides.add(new GroupedTable(tables.get(at), new BatchRows(inputs.get(at)), workspace));
        }
        return new Groups<>(sides, function);
    }

    private static final class Groups<T> implements Records<T> {
        private final List<GroupedTable> sides;
        private final List<Iterable<RowData>> groups;
        private final KeyGroupFunction<T> function;
        private RowData key = new GenericRowData(0);
        private int emitted;

        Groups(List<GroupedTable> sides, KeyGroupFunction<T> function) {
            this.sides = sides;
            this.groups = sides.stream().<Iterable<RowData>>map(side -> side::iterator).toList();
            this.function = function;
        }

        @Override
        public boolean advance() throws IOException {
            GroupedTable least = null;
            for (GroupedTable side : sides) {
                if (side.rowsLeft && (least == null || side.rows.compareKeys(least.rows) < 0)) {
                    least = side;
                }
            }
            if (least == null) {
                return false;
            }
            key = least.key();
            long prefix = least.rows.prefix();
            byte[] rest = least.rows.rest();
            for (GroupedTable side : sides) {
                side.load(prefix, rest);
            }
            return true;
        }

        @Override
        public int emit(SourceOutput<T> output) throws IOException {
            emitted = 0;
            try {
                function.apply(
                        key,
                        groups,
                        new Collector<>() {
                            @Override
                            public void collect(T record) {
                                emitted++;
                                output.collect(record);
                            }

                            @Override
                            public void close() {}
                        });
            } catch (Exception e) {
                ExceptionUtils.rethrowIOException(e);
            }
            return emitted;
        }
    }

    /**
     * One table's rows of the current key. It hands out copies, which the user's function may keep.
     */
    private static final class GroupedTable {
        final KeyedRows rows;
        boolean rowsLeft;

        private final KeyBuffer buffer;
        private final ProjectedRowData keyColumns;
        private final RowPacker keyPacker;

        GroupedTable(BucketTable table, KeyedRows rows, Workspace workspace) throws IOException {
            this.rows = rows;
            this.buffer =
                    workspace.own(
                            new KeyBuffer(
                                    table.columns(),
                                    workspace.takeBudget(ScanStep.BUFFER_SHARES),
                                    workspace.spills()));
            this.keyColumns =
                    ProjectedRowData.from(
                            table.bucketColumns().stream()
                                    .mapToInt(table.columns()::getFieldIndex)
                                    .toArray());
            this.keyPacker = new RowPacker(table.select(table.bucketColumns()));
            this.rowsLeft = rows.advance();
        }

        RowData key() {
            return keyPacker.pack(keyColumns.replaceRow(rows.row())).copy();
        }

        void load(long prefix, byte[] rest) throws IOException {
            if (rowsLeft && rows.hasKey(prefix, rest)) {
                rowsLeft = buffer.load(rows, /* firstOnly= */ false);
            } else {
                buffer.clear();
            }
        }

        Iterator<RowData> iterator() {
            KeyBuffer.RowReader reader = buffer.newReader();
            return LongStream.range(0, buffer.size())
                    .mapToObj(number -> copy(reader, number))
                    .iterator();
        }

        private static RowData copy(KeyBuffer.RowReader reader, long number) {
            try {
                return reader.row(number).copy();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
