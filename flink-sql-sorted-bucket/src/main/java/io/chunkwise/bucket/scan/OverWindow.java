package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.batch.BatchRows;
import io.chunkwise.bucket.batch.KeyedBatches;
import io.chunkwise.bucket.batch.RowBatches;
import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.bucket.rows.GroupStarts;
import io.chunkwise.bucket.rows.KeyBuffer;
import io.chunkwise.bucket.rows.WindowFrame;
import io.chunkwise.bucket.rows.WindowedRows;
import io.chunkwise.bucket.rows.Workspace;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.util.ArrayList;
import java.util.List;

/**
 * Adds window functions to an input that is sorted within each key.
 *
 * @param partition the columns that divide a key into partitions; empty if each key is one
 *     partition
 * @param names the functions' names, for EXPLAIN
 */
@Internal
public record OverWindow(
        ScanStep input,
        List<SortKey.OrderedColumn> partition,
        List<WindowFrame> functions,
        List<String> names,
        RowType type)
        implements ScanStep {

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
        return "(" + input.describe() + " with " + names + ")";
    }

    @Override
    public KeyedBatches open(SplitContext split) throws Exception {
        Workspace workspace = split.workspace();
        KeyBuffer buffer =
                workspace.own(
                        new KeyBuffer(
                                input.type(),
                                workspace.takeBudget(budgetShares()),
                                workspace.spills()));
        List<WindowFrame.Evaluator> opened = new ArrayList<>();
        for (WindowFrame function : functions) {
            opened.add(function.open(buffer, workspace));
        }
        return new RowBatches(
                type,
                new WindowedRows(
                        new BatchRows(input.open(split)),
                        GroupStarts.of(input.type(), partition),
                        buffer,
                        opened));
    }
}
