package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.batch.BatchRows;
import io.chunkwise.bucket.batch.KeyedBatches;
import io.chunkwise.bucket.batch.RowBatches;
import io.chunkwise.bucket.rows.AggregatedRows;
import io.chunkwise.bucket.rows.GroupStarts;
import io.chunkwise.bucket.rows.PackedColumns;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.runtime.generated.GeneratedAggsHandleFunction;
import org.apache.flink.table.types.logical.RowType;

import java.util.List;

/**
 * An aggregate grouped by the bucket key and perhaps by further columns. The rows of a group must
 * be adjacent in the input.
 *
 * @param carriedColumns the grouping columns, which are copied to the start of each result
 * @param subgroupColumns the columns that tell apart the groups within one key; empty if each key
 *     is one group
 */
@Internal
public record GroupBy(
        ScanStep input,
        List<Integer> carriedColumns,
        List<Integer> subgroupColumns,
        GeneratedAggsHandleFunction aggregates,
        RowType type)
        implements ScanStep {

    @Override
    public List<ScanStep> inputs() {
        return List.of(input);
    }

    @Override
    public String describe() {
        return "("
                + input.describe()
                + " group by "
                + type.getFieldNames().subList(0, carriedColumns.size())
                + ")";
    }

    @Override
    public KeyedBatches open(SplitContext split) throws Exception {
        GroupStarts groups =
                new GroupStarts(
                        subgroupColumns.isEmpty()
                                ? null
                                : new PackedColumns(input.type(), subgroupColumns));
        return new RowBatches(
                type,
                new AggregatedRows(
                        new BatchRows(input.open(split)),
                        new PackedColumns(input.type(), carriedColumns),
                        groups,
                        split.workspace().open(aggregates)));
    }
}
