package io.chunkwise.index.source;

import io.chunkwise.index.dataset.LanceLocation;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.time.Duration;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * What a source reads, and how.
 *
 * @param filter a predicate in Lance's SQL
 * @param monitorInterval how often to look for appends; null for a bounded scan
 */
@Internal
public record LanceScan(
        LanceLocation location,
        RowType columns,
        @Nullable String filter,
        long limit,
        long budgetBytes,
        @Nullable Duration monitorInterval)
        implements Serializable {

    public LanceScan {
        checkArgument(budgetBytes > 0, "'scan.memory-budget' must be more than 0 bytes.");
        checkArgument(
                monitorInterval == null || monitorInterval.toMillis() > 0,
                "'source.monitor-interval' must be at least 1 ms.");
    }
}
