package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.batch.KeyedBatches;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/** A step of a scan. All steps of one tree keep their rows in the order of the same key. */
@Internal
public sealed interface ScanStep extends Serializable
        permits TableRead,
                ShuffledInput,
                Compute,
                Expand,
                UnionAll,
                MergeJoin,
                BroadcastJoin,
                GroupBy,
                OrderWithinKey,
                Ranks,
                OverWindow {

    /** The shares of the budget for a step that holds rows, and spills those that do not fit. */
    int BUFFER_SHARES = 2;

    RowType type();

    List<ScanStep> inputs();

    /** How many equal shares of a reader's budget this step takes. */
    default int budgetShares() {
        return 0;
    }

    /** What EXPLAIN shows of this step and all below it. */
    String describe();

    KeyedBatches open(SplitContext split) throws Exception;

    /** This step and all below it, from left to right. */
    default Stream<ScanStep> steps() {
        return Stream.concat(Stream.of(this), inputs().stream().flatMap(ScanStep::steps));
    }
}
