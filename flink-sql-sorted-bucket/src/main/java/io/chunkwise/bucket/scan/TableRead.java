package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.filter.RowFilter;
import io.chunkwise.bucket.rows.KeyedRows;
import io.chunkwise.bucket.rows.MergedRows;
import io.chunkwise.bucket.rows.RowFile;
import io.chunkwise.bucket.rows.SortedRows;
import io.chunkwise.bucket.rows.Workspace;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.Cursor;
import io.chunkwise.core.merge.KWayMerge;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads some columns of one table.
 *
 * @param withPath whether the file's path follows the columns
 * @param order the columns by which a bucket's rows are wanted; empty if any order will do
 */
@Internal
public record TableRead(
        BucketTable table,
        List<String> columns,
        boolean withPath,
        RowFilter filter,
        List<String> order)
        implements ScanStep {

    /** Bounds the file handles of one table in one reader. */
    private static final int MAX_FAN_IN = 64;

    /** Every column of every row, in no order. */
    public static TableRead of(BucketTable table) {
        return new TableRead(
                table,
                List.copyOf(table.columns().getFieldNames()),
                false,
                RowFilter.ALL_ROWS,
                List.of());
    }

    public TableRead withColumns(List<String> newColumns, boolean newWithPath) {
        return new TableRead(table, newColumns, newWithPath, filter, order);
    }

    public TableRead withFilter(RowFilter newFilter) {
        return new TableRead(table, columns, withPath, newFilter, order);
    }

    public TableRead withOrder(List<String> newOrder) {
        return new TableRead(table, columns, withPath, filter, List.copyOf(newOrder));
    }

    @Override
    public RowType type() {
        List<RowType.RowField> fields = new ArrayList<>(table.select(columns).getFields());
        if (withPath) {
            fields.add(new RowType.RowField("$file.path", VarCharType.STRING_TYPE));
        }
        return new RowType(false, fields);
    }

    @Override
    public List<ScanStep> inputs() {
        return List.of();
    }

    @Override
    public boolean holdsRows() {
        return true;
    }

    @Override
    public KeyedRows open(SplitInput split) throws IOException {
        Workspace workspace = split.workspace();
        ByteBudget budget = workspace.takeBudget();
        List<PartReader> parts = new ArrayList<>();
        for (FilePart part : split.files().next()) {
            parts.add(workspace.own(new PartReader(this, part, budget, split.bytesRead())));
        }
        if (order.isEmpty()) {
            return new SerialRows(parts, budget.size());
        }
        return table.isSortedBy(order)
                ? merge(parts, budget, workspace)
                : sort(parts, budget, workspace);
    }

    private KeyedRows sort(List<PartReader> parts, ByteBudget budget, Workspace workspace)
            throws IOException {
        SortedRows sorted = workspace.own(new SortedRows(type(), budget, workspace.spills()));
        KeyedRows rows = new SerialRows(parts, budget.size() / 4);
        byte[] nothing = {};
        while (rows.advance()) {
            sorted.add(rows, nothing, 0);
        }
        sorted.finish();
        return sorted;
    }

    private KeyedRows merge(List<PartReader> parts, ByteBudget budget, Workspace workspace)
            throws IOException {
        long largest = 1;
        for (PartReader part : parts) {
            largest = Math.max(largest, part.footprint());
            if (parts.size() > MAX_FAN_IN) {
                part.close();
            }
        }
        int fanIn = (int) Math.max(2, Math.min(MAX_FAN_IN, budget.size() / largest));
        long allowance = budget.size() / Math.max(1, Math.min(fanIn, parts.size()));
        KWayMerge<KeyedRows> merge =
                workspace.own(
                        new KWayMerge<>(
                                KeyedRows::compareKeys,
                                fanIn,
                                workspace.spills(),
                                new RowFile(type())));
        return new MergedRows(
                workspace.own(
                        merge.open(
                                parts.stream()
                                        .<Cursor.Opener<KeyedRows>>map(
                                                part -> () -> part.rows(allowance))
                                        .toList())));
    }
}
