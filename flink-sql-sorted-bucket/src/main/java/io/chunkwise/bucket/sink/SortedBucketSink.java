package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.ParquetCompression;
import io.chunkwise.bucket.key.BucketHash;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.layout.ColumnsInFiles;
import io.chunkwise.bucket.layout.CommitLog;
import io.chunkwise.bucket.layout.KeySample;
import io.chunkwise.bucket.layout.Partitions;
import io.chunkwise.bucket.layout.TableFiles;
import io.chunkwise.bucket.layout.TableFolder;
import io.chunkwise.bucket.parquet.ParquetSchemas;
import io.chunkwise.core.commit.Commit;
import io.chunkwise.core.commit.CommitTarget;
import io.chunkwise.core.commit.CommittingSink;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.memory.HeapShare;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.core.source.PathLineage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * Writes a table that Spark reads as bucketed and sorted, exactly once.
 *
 * <pre>{@code
 * rows.sinkTo(SortedBucketSink.appendTo(orders));
 * rows.sinkTo(SortedBucketSink.overwrite(orders).withMemoryBudget(MemorySize.ofMebiBytes(256)));
 * }</pre>
 *
 * <p>It shuffles the rows by bucket, sorts them, and commits one file for each partition and bucket
 * at every checkpoint and at the end of the input. At checkpoints it also merges a bucket's small
 * files.
 */
@PublicEvolving
public final class SortedBucketSink extends CommittingSink<RowData, StagedFiles>
        implements LineageVertexProvider {

    /** How long replaced files stay readable, unless {@link #withRetention} says otherwise. */
    public static final Duration DEFAULT_RETENTION = Duration.ofHours(1);

    /** Files below this size are merged, unless {@link #withSmallFileSize} says otherwise. */
    public static final MemorySize DEFAULT_SMALL_FILE_SIZE = MemorySize.ofMebiBytes(32);

    private static final long serialVersionUID = 1L;

    private static final long SMALLEST_BUDGET = 1 << 20;

    private final BucketTable table;
    private final @Nullable PlannedOverwrite overwrite;
    private final SinkSettings settings;

    /**
     * Writers cannot see the configuration, so the client passes the scratch folders on in this
     * field.
     */
    private final Configuration scratch = new Configuration();

    /**
     * How the rows reach the sink. If a value promises too much, the sink writes more files but
     * loses no row.
     */
    @Internal
    public enum RowLayout {
        /** The rows come in any way, and the sink shuffles them by bucket. */
        ANY,
        /** Each subtask has whole buckets. */
        BUCKETED,
        /** Each subtask has whole buckets, and gets one after another in the table's sort order. */
        SORTED
    }

    private SortedBucketSink(
            BucketTable table, @Nullable PlannedOverwrite overwrite, SinkSettings settings) {
        super(table.path().toString(), overwrite != null, settings.allowStaleRestore);
        this.table = table;
        this.overwrite = overwrite;
        this.settings = settings;
    }

    /** Adds rows to a table, which need not exist. */
    public static SortedBucketSink appendTo(BucketTable table) {
        existingPartitions(table, null);
        return new SortedBucketSink(table, null, new SinkSettings());
    }

    /**
     * Replaces the partitions that the rows belong to, or all of a table that has none. The job
     * fails and changes nothing if another commit lands there after this call.
     */
    public static SortedBucketSink overwrite(BucketTable table) {
        return overwrite(table, table.partitionColumns().isEmpty() ? List.of("") : List.of());
    }

    /**
     * @param alwaysReplaced the folders of partitions to replace even if they get no row
     */
    @Internal
    public static SortedBucketSink overwrite(BucketTable table, List<String> alwaysReplaced) {
        Map<String, String> planned = new TreeMap<>();
        existingPartitions(table, alwaysReplaced)
                .forEach(
                        (partition, files) ->
                                planned.put(partition, PlannedOverwrite.fingerprint(files)));
        return new SortedBucketSink(
                table, new PlannedOverwrite(planned, alwaysReplaced), new SinkSettings());
    }

    /** A copy whose writers together hold at most this much. The default is 1 GiB. */
    public SortedBucketSink withMemoryBudget(MemorySize budget) {
        return with(copy -> copy.budgetBytes = budget.getBytes());
    }

    /**
     * A copy that keeps replaced files this long for running queries. A later commit deletes them.
     */
    public SortedBucketSink withRetention(Duration newRetention) {
        return with(copy -> copy.retention = newRetention);
    }

    /** A copy that may go on from a savepoint that is not the sink's latest, and so repeat rows. */
    public SortedBucketSink withAllowStaleRestore(boolean allow) {
        return with(copy -> copy.allowStaleRestore = allow);
    }

    /** A copy that compresses its files with this codec. The default is Snappy. */
    public SortedBucketSink withCompression(ParquetCompression compression) {
        return with(copy -> copy.compression = compression);
    }

    /**
     * A copy that merges a bucket's files below this size at checkpoints. With 0 it merges none.
     */
    public SortedBucketSink withSmallFileSize(MemorySize size) {
        return with(copy -> copy.smallFileBytes = size.getBytes());
    }

    @Internal
    public SortedBucketSink withInput(RowLayout input) {
        return with(copy -> copy.input = input);
    }

    private SortedBucketSink with(Consumer<SinkSettings> change) {
        return new SortedBucketSink(table, overwrite, settings.with(change));
    }

    @Override
    protected DataStream<RowData> plan(DataStream<RowData> rows, UUID planId) {
        rows.getExecutionEnvironment()
                .getConfiguration()
                .getOptional(CoreOptions.TMP_DIRS)
                .ifPresent(folders -> scratch.set(CoreOptions.TMP_DIRS, folders));
        return settings.input == RowLayout.ANY
                ? rows.partitionCustom(
                        (bucket, writers) -> bucket % writers, new BucketOfRow(table))
                : rows;
    }

    @Override
    public SinkWriter<RowData> createWriter(WriterInitContext context) throws IOException {
        long share =
                Math.max(
                        SMALLEST_BUDGET,
                        settings.budgetBytes / context.getTaskInfo().getNumberOfParallelSubtasks());
        return new BucketWriter(
                table,
                overwrite,
                settings,
                new ByteBudget(HeapShare.WRITER.limit(share)),
                SpillFolder.of(scratch, context.getTaskInfo().getIndexOfThisSubtask()),
                context);
    }

    @Override
    public SimpleVersionedSerializer<StagedFiles> getWriteResultSerializer() {
        return StagedFiles.SERIALIZER;
    }

    @Override
    protected CommitTarget<StagedFiles> openTarget() throws IOException {
        return new TableCommits(
                table, settings.retention, new CommitLog(new TableFolder(table.path())));
    }

    @Override
    protected GathererPlace gathererPlace() {
        return GathererPlace.OPERATOR_WITH_UID;
    }

    @Override
    protected Commit<StagedFiles> readUnsequenced(int version, DataInputView in)
            throws IOException {
        return StagedFiles.readUnsequenced(in, null);
    }

    /**
     * Reads the state in which release 0.1.0 held an unfinished overwrite: a version, a length and
     * a commit.
     */
    @Override
    protected UncommittedResults<StagedFiles> takeUnsequenced(OperatorStateStore state)
            throws Exception {
        if (overwrite == null) {
            return super.takeUnsequenced(state);
        }
        ListState<byte[]> held =
                state.getListState(
                        new ListStateDescriptor<>(
                                "overwrite", BytePrimitiveArraySerializer.INSTANCE));
        List<StagedFiles> results = new ArrayList<>();
        for (byte[] bytes : held.get()) {
            DataInputView in = new DataInputDeserializer(bytes);
            in.skipBytesToRead(2 * Integer.BYTES);
            results.addAll(StagedFiles.readUnsequenced(in, overwrite.alwaysReplaced()).results());
        }
        held.clear();
        return new UncommittedResults<>(results, results.isEmpty());
    }

    @Override
    public LineageVertex getLineageVertex() {
        return PathLineage.sink(table.path());
    }

    /**
     * Lists the table's files by partition, and refuses a declaration that does not fit them.
     *
     * @param replaced the partitions that are sure to be replaced, or null for an append
     */
    private static Map<String, List<BucketFile>> existingPartitions(
            BucketTable table, @Nullable List<String> replaced) {
        ParquetSchemas.requireSupported(table.columns());
        try {
            FileStatus status = new Storage().status(table.path());
            if (status != null && !status.isDir()) {
                throw new IOException(table.path() + ": a table is a folder, but this is a file");
            }
            TableFiles existing =
                    TableFiles.check(
                            table,
                            new CommitLog(new TableFolder(table.path())).files(),
                            /* writing= */ true,
                            replaced != null);
            KeySample.checkEachJob(table, existing.unverifiedFiles());
            ColumnsInFiles.requireSameTypes(table, existing.files());
            Map<String, List<BucketFile>> partitions =
                    new Partitions(table).group(existing.files());
            for (String partition : replaced == null ? List.<String>of() : replaced) {
                ColumnsInFiles.requireAllDeclared(
                        table, partitions.getOrDefault(partition, List.of()));
            }
            return partitions;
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
