package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.batch.KeyedBatches;
import io.chunkwise.bucket.batch.RankedBatches;
import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.bucket.rows.GroupStarts;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.util.List;

/**
 * Adds ranks to an input that is sorted within each key.
 *
 * @param partition the columns that divide a key into partitions; empty if each key is one
 *     partition
 * @param order the partition's columns, and then the columns that rank the rows
 */
@Internal
public record Ranks(
        ScanStep input,
        List<SortKey.OrderedColumn> partition,
        List<SortKey.OrderedColumn> order,
        List<RankedBatches.Rank> ranks,
        RowType type)
        implements ScanStep {

    @Override
    public List<ScanStep> inputs() {
        return List.of(input);
    }

    @Override
    public String describe() {
        return "(" + input.describe() + " with " + ranks + ")";
    }

    @Override
    public KeyedBatches open(SplitContext split) throws Exception {
        return new RankedBatches(
                input.open(split),
                GroupStarts.of(input.type(), partition),
                GroupStarts.of(input.type(), order),
                ranks,
                type);
    }
}
