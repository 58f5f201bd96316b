package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.batch.KeyedBatches;
import io.chunkwise.bucket.batch.OrderedBatches;
import io.chunkwise.bucket.key.RowEncoder;
import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.bucket.rows.PackedColumns;
import io.chunkwise.bucket.rows.Workspace;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.util.List;

/**
 * Sorts the rows of each key.
 *
 * @param order the columns to sort by
 * @param bringsGroupsTogether whether any order will do in which the rows of each GROUP BY group
 *     are adjacent
 */
@Internal
public record OrderWithinKey(
        ScanStep input, List<SortKey.OrderedColumn> order, boolean bringsGroupsTogether)
        implements ScanStep {

    @Override
    public RowType type() {
        return input.type();
    }

    @Override
    public List<ScanStep> inputs() {
        return List.of(input);
    }

    @Override
    public int budgetShares() {
        return BUFFER_SHARES;
    }

    @Override
    public String describe() {
        return input.describe();
    }

    @Override
    public KeyedBatches open(SplitContext split) throws Exception {
        Workspace workspace = split.workspace();
        RowEncoder columns =
                bringsGroupsTogether
                        ? new PackedColumns(
                                type(),
                                order.stream().map(SortKey.OrderedColumn::position).toList())
                        : SortKey.of(type(), order);
        return workspace.own(
                new OrderedBatches(
                        input.open(split),
                        columns,
                        workspace.takeBudget(budgetShares()),
                        workspace.spills()));
    }
}
