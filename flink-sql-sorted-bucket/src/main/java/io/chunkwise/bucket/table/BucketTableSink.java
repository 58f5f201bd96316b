package io.chunkwise.bucket.table;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.layout.PartitionText;
import io.chunkwise.bucket.layout.Partitions;
import io.chunkwise.bucket.sink.SortedBucketSink;
import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.sink.RowWidth;
import io.chunkwise.core.sink.SinkSizing;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.catalog.TableDistribution;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.sink.abilities.SupportsBucketing;
import org.apache.flink.table.connector.sink.abilities.SupportsOverwrite;
import org.apache.flink.table.connector.sink.abilities.SupportsPartitioning;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.factories.FactoryUtil;

import org.apache.calcite.interpreter.Context;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A table as the target of INSERT INTO and INSERT OVERWRITE. */
@Internal
public final class BucketTableSink
        implements DynamicTableSink, SupportsBucketing, SupportsPartitioning, SupportsOverwrite {

    /** The least memory with which a writer sorts and buffers row groups of a useful size. */
    private static final long STANDING_BYTES = 16 << 20;

    private final BucketTable table;
    private final ReadableConfig options;
    private final int jobParallelism;

    private boolean shuffles;
    private boolean overwrite;
    private Map<String, String> staticPartition = Map.of();

    BucketTableSink(BucketTable table, ReadableConfig options, int jobParallelism) {
        this.table = table;
        this.options = options;
        this.jobParallelism = jobParallelism;
        this.shuffles = options.getOptional(SortedBucketOptions.SINK_SHUFFLE).orElse(true);
    }

    public BucketTable table() {
        return table;
    }

    /**
     * Whether the table sets neither the sink's parallelism nor its shuffle, so that the planner
     * may chain the writers to the readers.
     */
    public boolean mayFollowItsInput() {
        return options.getOptional(SortedBucketOptions.SINK_SHUFFLE).isEmpty()
                && options.getOptional(FactoryUtil.SINK_PARALLELISM).isEmpty();
    }

    public BucketTableSink withoutShuffle() {
        BucketTableSink copy = copy();
        copy.shuffles = false;
        return copy;
    }

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        return ChangelogMode.insertOnly();
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        MemorySize budget = options.get(SharedOptions.SINK_MEMORY_BUDGET);
        // Without a shuffle, a writer runs in each task of the input.
        Integer writers = options.get(FactoryUtil.SINK_PARALLELISM);
        if (shuffles) {
            writers =
                    new SinkSizing(
                                    budget.getBytes(),
                                    new RowWidth(table.columns(), Map.of()).estimate(),
                                    STANDING_BYTES)
                            .writers(
                                    "The sink of " + table.path(),
                                    Math.min(jobParallelism, table.buckets()),
                                    writers);
        }
        SortedBucketSink sink =
                overwrite
                        ? SortedBucketSink.overwrite(table, namedPartition())
                        : SortedBucketSink.appendTo(table);
        return SinkV2Provider.of(
                sink.withMemoryBudget(budget)
                        .withAllowStaleRestore(options.get(SharedOptions.SINK_ALLOW_STALE_RESTORE))
                        .withRetention(options.get(SortedBucketOptions.SINK_RETENTION))
                        .withCompression(options.get(SortedBucketOptions.SINK_COMPRESSION))
                        .withSmallFileSize(options.get(SortedBucketOptions.SINK_SMALL_FILE_SIZE))
                        .withInput(input()),
                writers);
    }

    /**
     * Without a shuffle, a bucket comes in key order, which mixes the rows of different partitions.
     * So the input counts as sorted only if all rows go to one partition.
     */
    private SortedBucketSink.RowLayout input() {
        if (shuffles) {
            return SortedBucketSink.RowLayout.ANY;
        }
        boolean keyOrderServes =
                table.sortColumns().isEmpty() || table.isSortedBy(table.keyOrder());
        return keyOrderServes && !namedPartition().isEmpty()
                ? SortedBucketSink.RowLayout.SORTED
                : SortedBucketSink.RowLayout.BUCKETED;
    }

    @Override
    public Set<TableDistribution.Kind> listAlgorithms() {
        return Set.of(TableDistribution.Kind.HASH, TableDistribution.Kind.UNKNOWN);
    }

    @Override
    public boolean requiresBucketCount() {
        return true;
    }

    @Override
    public void applyOverwrite(boolean newOverwrite) {
        overwrite = newOverwrite;
    }

    @Override
    public void applyStaticPartition(Map<String, String> partition) {
        staticPartition = partition;
    }

    @Override
    public BucketTableSink copy() {
        BucketTableSink copy = new BucketTableSink(table, options, jobParallelism);
        copy.shuffles = shuffles;
        copy.overwrite = overwrite;
        copy.staticPartition = staticPartition;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return "SortedBucket";
    }

    /**
     * The folder of the one partition that the statement names in full, or an empty list. A table
     * without partition columns has one partition, whose folder is "".
     */
    private List<String> namedPartition() {
        List<Object> values = new ArrayList<>();
        for (String column : table.partitionColumns()) {
            String text = staticPartition.get(column);
            Object value = text == null ? null : PartitionText.parse(table.typeOf(column), text);
            if (value == null) {
                return List.of();
            }
            values.add(value);
        }
        return List.of(new Partitions(table).folderOf(GenericRowData.of(values.toArray())));
    }
}
