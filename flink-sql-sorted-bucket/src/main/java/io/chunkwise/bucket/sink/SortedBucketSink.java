package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.key.BucketHash;
import io.chunkwise.bucket.layout.Commit;
import io.chunkwise.bucket.layout.CommitLog;
import io.chunkwise.bucket.layout.DataFile;
import io.chunkwise.bucket.layout.KeySample;
import io.chunkwise.bucket.layout.Partitions;
import io.chunkwise.bucket.layout.TableCommitter;
import io.chunkwise.bucket.layout.TableFiles;
import io.chunkwise.bucket.layout.TableFolder;
import io.chunkwise.bucket.parquet.ParquetSchemas;
import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.core.sink.SinkInput;
import io.chunkwise.core.source.PathLineage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Writes a table that Spark reads as bucketed and sorted, exactly once.
 *
 * <pre>{@code
 * rows.sinkTo(SortedBucketSink.appendTo(orders));
 * rows.sinkTo(SortedBucketSink.overwrite(orders).withMemoryBudget(MemorySize.ofMebiBytes(256)));
 * }</pre>
 *
 * <p>It shuffles the rows by bucket, sorts them, and commits one file for each partition and bucket
 * at every checkpoint and at the end of the input.
 */
@PublicEvolving
public final class SortedBucketSink
        implements Sink<RowData>,
                SupportsPreWriteTopology<RowData>,
                SupportsPreCommitTopology<DataFile, Commit>,
                SupportsCommitter<Commit>,
                LineageVertexProvider {

    /** How long replaced files stay readable, unless {@link #withRetention} says otherwise. */
    public static final Duration DEFAULT_RETENTION = Duration.ofHours(1);

    private static final long serialVersionUID = 1L;

    /** Four writers and their readers must fit in one heap. */
    private static final int HEAP_SHARES = 8;

    private static final long SMALLEST_BUDGET = 1 << 20;

    private final BucketTable table;
    private final @Nullable Overwrite overwrite;
    private final long budgetBytes;
    private final Duration retention;

    /** Writers cannot see the configuration, so the client passes on the cluster's. */
    private final Configuration scratch = new Configuration();

    private SortedBucketSink(
            BucketTable table,
            @Nullable Overwrite overwrite,
            long budgetBytes,
            Duration retention) {
        if (budgetBytes <= 0 || retention.isNegative()) {
            throw new ValidationException(
                    "A sink needs a memory budget above 0 and a retention of at least 0.");
        }
        this.table = table;
        this.overwrite = overwrite;
        this.budgetBytes = budgetBytes;
        this.retention = retention;
    }

    /** Adds rows to a table, which need not exist. */
    public static SortedBucketSink appendTo(BucketTable table) {
        existingPartitions(table);
        return withDefaults(table, null);
    }

    /**
     * Replaces the partitions that the rows belong to, or all of a table that has none. The job
     * fails and changes nothing if another commit lands there after this call.
     */
    public static SortedBucketSink overwrite(BucketTable table) {
        return overwrite(table, table.partitionColumns().isEmpty() ? List.of("") : List.of());
    }

    /**
     * @param always the folders of partitions to replace even if they get no row
     */
    @Internal
    public static SortedBucketSink overwrite(BucketTable table, List<String> always) {
        Map<String, String> planned = new TreeMap<>();
        existingPartitions(table)
                .forEach((partition, files) -> planned.put(partition, Commit.fingerprint(files)));
        return withDefaults(table, new Overwrite(planned, always));
    }

    /** A copy whose writers together hold at most this much. The default is 1 GiB. */
    public SortedBucketSink withMemoryBudget(MemorySize budget) {
        return new SortedBucketSink(table, overwrite, budget.getBytes(), retention);
    }

    /**
     * A copy that keeps replaced files this long for running queries. A later commit deletes them.
     */
    public SortedBucketSink withRetention(Duration newRetention) {
        return new SortedBucketSink(table, overwrite, budgetBytes, newRetention);
    }

    @Override
    public DataStream<RowData> addPreWriteTopology(DataStream<RowData> rows) {
        if (overwrite != null && SinkInput.isUnbounded(rows)) {
            throw new ValidationException(
                    table.path()
                            + " cannot be overwritten from an unbounded input, which never ends.");
        }
        SinkInput.requireCommits(rows, "The sink of " + table.path());
        rows.getExecutionEnvironment()
                .getConfiguration()
                .getOptional(CoreOptions.TMP_DIRS)
                .ifPresent(folders -> scratch.set(CoreOptions.TMP_DIRS, folders));
        return rows.partitionCustom((bucket, writers) -> bucket % writers, new BucketOfRow(table));
    }

    @Override
    public SinkWriter<RowData> createWriter(WriterInitContext context) {
        long share =
                Math.max(
                        SMALLEST_BUDGET,
                        budgetBytes / context.getTaskInfo().getNumberOfParallelSubtasks());
        return new BucketWriter(
                table,
                new ByteBudget(Math.min(share, Runtime.getRuntime().maxMemory() / HEAP_SHARES)),
                SpillFolder.of(scratch, context.getTaskInfo().getIndexOfThisSubtask()),
                context);
    }

    @Override
    public DataStream<CommittableMessage<Commit>> addPreCommitTopology(
            DataStream<CommittableMessage<DataFile>> files) {
        return new BucketGatherer(overwrite).addTo(files, "gather", () -> Commit.SERIALIZER);
    }

    @Override
    public Committer<Commit> createCommitter(CommitterInitContext context) {
        TableCommitter committer = new TableCommitter(table, retention);
        return new Committer<>() {
            @Override
            public void commit(Collection<CommitRequest<Commit>> requests) throws IOException {
                for (CommitRequest<Commit> request : requests) {
                    committer.commit(request.getCommittable());
                }
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public SimpleVersionedSerializer<DataFile> getWriteResultSerializer() {
        return DataFile.SERIALIZER;
    }

    @Override
    public SimpleVersionedSerializer<Commit> getCommittableSerializer() {
        return Commit.SERIALIZER;
    }

    @Override
    public LineageVertex getLineageVertex() {
        return PathLineage.sink(table.path());
    }

    private static SortedBucketSink withDefaults(BucketTable table, @Nullable Overwrite overwrite) {
        return new SortedBucketSink(
                table,
                overwrite,
                SharedOptions.SINK_MEMORY_BUDGET.defaultValue().getBytes(),
                DEFAULT_RETENTION);
    }

    /** Also refuses a declaration that does not fit the files that are there. */
    private static Map<String, List<DataFile>> existingPartitions(BucketTable table) {
        ParquetSchemas.requireSupported(table.columns());
        try {
            FileStatus status = new Storage().status(table.path());
            if (status != null && !status.isDir()) {
                throw new IOException(table.path() + ": a table is a folder, but this is a file");
            }
            TableFiles existing =
                    TableFiles.check(
                            table, new CommitLog(new TableFolder(table.path())).files(), true);
            KeySample.checkEachJob(table, existing.unproven());
            return new Partitions(table).group(existing.files());
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
    }

    private static final class BucketOfRow implements KeySelector<RowData, Integer> {
        private static final long serialVersionUID = 1L;

        private final BucketTable table;
        private transient @Nullable BucketHash hash;

        BucketOfRow(BucketTable table) {
            this.table = table;
        }

        @Override
        public Integer getKey(RowData row) {
            if (hash == null) {
                hash = new BucketHash(table.columns(), table.bucketColumns());
            }
            return hash.bucket(row, table.buckets());
        }
    }
}
