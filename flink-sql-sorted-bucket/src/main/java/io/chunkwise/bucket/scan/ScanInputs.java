package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.key.BucketHash;
import io.chunkwise.bucket.rows.KeyedRows;
import io.chunkwise.bucket.rows.RowKey;
import io.chunkwise.bucket.rows.ShuffledRows;
import io.chunkwise.bucket.rows.Workspace;
import io.chunkwise.core.merge.SpillFolder;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;

import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * The rows that other parts of a query hand to one reader. They all arrive before its first split
 * is opened, and are kept until it closes.
 */
@Internal
public final class ScanInputs implements Closeable {

    private final int buckets;
    private final Map<Integer, BroadcastTable> broadcast = new HashMap<>();
    private final Map<Integer, ShuffleTarget> shuffled = new HashMap<>();

    private record ShuffleTarget(BucketHash hash, RowKey key, ShuffledRows rows) {}

    /**
     * @param workspace a workspace that lasts as long as the reader, not only for one split
     * @param folders makes a scratch folder for a broadcast table
     */
    public ScanInputs(BucketScan scan, Workspace workspace, Supplier<SpillFolder> folders) {
        this.buckets = scan.buckets();
        for (ScanStep step : scan.steps().toList()) {
            if (step instanceof BroadcastJoin join) {
                broadcast.put(
                        join.input(),
                        new BroadcastTable(
                                join, workspace.takeBudget(join.budgetShares()), folders.get()));
            } else if (step instanceof ShuffledInput input) {
                ShuffledRows rows =
                        new ShuffledRows(
                                input.type(),
                                workspace.takeBudget(input.budgetShares()),
                                workspace.spills());
                shuffled.put(
                        input.input(),
                        new ShuffleTarget(
                                input.hash(), new RowKey(input.type(), input.order()), rows));
            }
        }
    }

    public void add(int input, RowData row) throws IOException {
        ShuffleTarget target = shuffled.get(input);
        if (target == null) {
            broadcast(input).add(row);
        } else {
            target.rows().add(target.hash().bucket(row, buckets), target.key().setRow(row));
        }
    }

    /** Says that all rows have arrived. */
    public void finish() throws IOException {
        for (BroadcastTable table : broadcast.values()) {
            table.rows().index();
        }
    }

    /** Fails if rows were shuffled to this reader whose bucket it never read. */
    public void requireAllRead() throws IOException {
        for (ShuffleTarget input : shuffled.values()) {
            input.rows().requireAllRead();
        }
    }

    BroadcastTable broadcast(int input) {
        return requireNonNull(broadcast.get(input));
    }

    KeyedRows shuffled(int input, int bucket) {
        return requireNonNull(shuffled.get(input)).rows().selectBucket(bucket);
    }

    @Override
    public void close() throws IOException {
        try {
            IOUtils.closeAll(
                    Stream.<AutoCloseable>concat(
                                    broadcast.values().stream(),
                                    shuffled.values().stream().map(ShuffleTarget::rows))
                            .toList());
        } catch (Exception e) {
            ExceptionUtils.rethrowIOException(e);
        }
    }
}
