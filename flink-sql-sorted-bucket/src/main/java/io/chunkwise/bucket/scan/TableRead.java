package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.batch.KeyedBatches;
import io.chunkwise.bucket.filter.RowFilter;
import io.chunkwise.bucket.rows.Workspace;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/**
 * Reads some columns of one table.
 *
 * @param withPath whether the file's path follows the columns
 * @param fileFilter rules out partitions and buckets when the table is listed
 * @param filter rules out row groups when a file is read. A checkpoint's position counts the rows
 *     that this filter leaves, so it is part of the {@link BucketScan#fingerprint}.
 * @param order the columns by which a bucket's rows are wanted; empty if any order will do
 * @param partitionJoins what a partition must have in common with broadcast tables, for its files
 *     to be read
 */
@Internal
public record TableRead(
        BucketTable table,
        List<String> columns,
        boolean withPath,
        RowFilter fileFilter,
        RowFilter filter,
        List<String> order,
        List<PartitionJoin> partitionJoins)
        implements ScanStep {

    /** Every column of every row, in no order. */
    public static TableRead of(BucketTable table) {
        return new TableRead(
                table,
                List.copyOf(table.columns().getFieldNames()),
                /* withPath= */ false,
                RowFilter.ALL_ROWS,
                RowFilter.ALL_ROWS,
                List.of(),
                List.of());
    }

    public TableRead withColumns(List<String> newColumns, boolean newWithPath) {
        return new TableRead(
                table, newColumns, newWithPath, fileFilter, filter, order, partitionJoins);
    }

    public TableRead withFilters(RowFilter newFileFilter, RowFilter newFilter) {
        return new TableRead(
                table, columns, withPath, newFileFilter, newFilter, order, partitionJoins);
    }

    public TableRead withOrder(List<String> newOrder) {
        return new TableRead(
                table,
                columns,
                withPath,
                fileFilter,
                filter,
                List.copyOf(newOrder),
                partitionJoins);
    }

    public TableRead withPartitionJoins(List<PartitionJoin> newJoins) {
        return new TableRead(table, columns, withPath, fileFilter, filter, order, newJoins);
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

    /** The share grows with the columns, because an open file holds a page of each. */
    @Override
    public int budgetShares() {
        return BUFFER_SHARES + columns.size();
    }

    @Override
    public String describe() {
        return table.path().getName()
                + columns
                + (fileFilter.equals(RowFilter.ALL_ROWS) ? "" : " pruned")
                + (partitionJoins.isEmpty() ? "" : " in joined partitions")
                + (table.isSortedBy(order) ? "" : " ordered by the reader");
    }

    @Override
    public KeyedBatches open(SplitContext split) throws IOException {
        return split.openNextRead();
    }

    /** Reads some files of one bucket, or any files if no order is wanted, outside a scan. */
    public KeyedBatches open(List<FilePart> files, Workspace workspace) throws IOException {
        return new FilesOfRead(this, files, workspace, new LongAdder())
                .open(workspace.takeBudget(budgetShares()));
    }
}
