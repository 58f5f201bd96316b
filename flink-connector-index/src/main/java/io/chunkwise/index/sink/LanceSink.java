package io.chunkwise.index.sink;

import io.chunkwise.core.commit.Commit;
import io.chunkwise.core.commit.CommitTarget;
import io.chunkwise.core.commit.CommittingSink;
import io.chunkwise.core.source.PathLineage;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.maintenance.BackgroundCompaction;
import io.chunkwise.index.maintenance.BackgroundMaintenance;
import io.chunkwise.index.maintenance.Upkeep;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.apache.flink.streaming.api.operators.util.SimpleVersionedListState;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.CollectionUtil;
import org.apache.flink.util.function.SerializableFunction;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Map;
import java.util.UUID;

/**
 * Appends rows to a Lance dataset exactly once, applies a changelog to it by a primary key, or
 * replaces its rows atomically. It creates the dataset if there is none.
 *
 * <pre>{@code
 * LanceSink.forRowData(rowType).setPath("/data/docs.lance").setLength("emb", 768).build().addTo(rows);
 * }</pre>
 *
 * @param <T> the type of the input
 */
@PublicEvolving
public final class LanceSink<T> extends CommittingSink<T, StagedFile>
        implements LineageVertexProvider {

    private static final long serialVersionUID = 1L;

    private final SerializableFunction<T, RowData> converter;
    private final LanceWriter.FileFactory files;
    private final DatasetCommits.Observer observer;

    /**
     * {@link #plan} adds the vector lengths of the input and, for an overwrite, the dataset's
     * btrees.
     */
    private LanceTarget target;

    /** Transient because only {@link #plan} uses it, on the client. */
    private transient @Nullable LengthFinder lengthFinder;

    /** The dataset's version when the job was planned, or 0 if there was none. */
    private long plannedVersion;

    /** Says which ARRAY columns are fixed-size lists, once the job's input is known. */
    @Internal
    @FunctionalInterface
    public interface LengthFinder {
        Map<String, Integer> find(DataStream<?> input) throws IOException;
    }

    @Internal
    public LanceSink(LanceTarget target, SerializableFunction<T, RowData> converter) {
        this(target, converter, DataFiles::new, change -> {});
    }

    LanceSink(
            LanceTarget target,
            SerializableFunction<T, RowData> converter,
            LanceWriter.FileFactory files,
            DatasetCommits.Observer observer) {
        super(target.location().toString(), target.overwrite(), target.allowStaleRestore());
        this.observer = observer;
        this.target = target;
        this.converter = converter;
        this.files = files;
    }

    public static LanceSinkBuilder<RowData> forRowData(RowType columns) {
        return builder(columns, row -> row);
    }

    /** For any input. The converter may reuse its row. */
    public static <T> LanceSinkBuilder<T> builder(
            RowType columns, SerializableFunction<T, RowData> converter) {
        return new LanceSinkBuilder<>(columns, converter);
    }

    /**
     * Like {@code input.sinkTo(this)}, but with no more writers than the memory budget carries.
     * More writers stay within the budget too, with smaller batches and files.
     */
    public DataStreamSink<T> addTo(DataStream<T> input) {
        int parallelism = Math.max(1, input.getExecutionEnvironment().getParallelism());
        return input.sinkTo(this).setParallelism(writers(parallelism, null));
    }

    @Internal
    public void setLengthFinder(LengthFinder lengthFinder) {
        this.lengthFinder = lengthFinder;
    }

    @Internal
    public int writers(int jobParallelism, @Nullable Integer requested) {
        return target.sizing().writers(target.name(), jobParallelism, requested);
    }

    @Override
    protected DataStream<T> plan(DataStream<T> input, UUID planId) throws IOException {
        if (lengthFinder != null) {
            target = target.withLengths(lengthFinder.find(input));
        }
        try (Snapshot snapshot = target.location().find()) {
            plannedVersion = snapshot == null ? 0 : snapshot.version();
            if (snapshot != null && target.overwrite()) {
                target = target.withBTreesOf(snapshot);
            }
        }
        if (!target.changes().areByKey()) {
            return input;
        }
        if (target.overwrite()
                && input.getExecutionEnvironment()
                                .getConfiguration()
                                .get(ExecutionOptions.RUNTIME_MODE)
                        == RuntimeExecutionMode.STREAMING) {
            // An overwrite is one commit, which would hold a key once for each checkpoint that had
            // the key.
            throw new IOException(
                    target.name() + " has a primary key, so it can overwrite only in batch mode.");
        }
        return KeyShuffle.of(input, target, converter);
    }

    /**
     * A key appears once in the files of one checkpoint, but may appear again in the files of the
     * next.
     */
    @Override
    protected boolean commitsEachCheckpointApart() {
        return target.changes().areByKey();
    }

    @Override
    public SinkWriter<T> createWriter(WriterInitContext context) throws IOException {
        return target.changes().affectExistingRows()
                ? new ChangeWriter<>(target, converter, files, context)
                : new LanceWriter<>(target, converter, files, context);
    }

    @Override
    public Committer<Commit<StagedFile>> createCommitter(CommitterInitContext context)
            throws IOException {
        Committer<Commit<StagedFile>> committer = super.createCommitter(context);
        if (target.indexes() == null && !target.compact()) {
            return committer;
        }
        // A committer is not told the TaskManager's configuration, so sorts spill to
        // java.io.tmpdir.
        Upkeep upkeep =
                target.indexes() == null
                        ? new BackgroundCompaction(target.location(), context.metricGroup())
                        : new BackgroundMaintenance(
                                target.indexes(),
                                target.compact(),
                                context.metricGroup(),
                                new Configuration());
        if (context.getRestoredCheckpointId().isPresent()) {
            upkeep.wake();
        }
        return new UpkeepCommitter(committer, upkeep, target);
    }

    @Override
    public SimpleVersionedSerializer<StagedFile> getWriteResultSerializer() {
        return StagedFile.SERIALIZER;
    }

    @Override
    protected CommitTarget<StagedFile> openTarget() {
        return new DatasetCommits(target, plannedVersion, observer);
    }

    @Override
    protected GathererPlace gathererPlace() {
        return GathererPlace.OPERATOR;
    }

    @Override
    protected Commit<StagedFile> readUnsequenced(int version, DataInputView in) throws IOException {
        if (version != 2) {
            throw new IOException("The pending Lance commit is from before release 0.1.0.");
        }
        String sink = in.readUTF();
        String run = in.readUTF();
        long checkpoint = in.readLong();
        // Skips two unused fields: a dataset version, and whether the job took checkpoints.
        in.skipBytesToRead(Long.BYTES + 1);
        return Commit.unsequenced(
                sink,
                run,
                checkpoint,
                in.readBoolean(),
                SimpleVersionedSerialization.readVersionAndDeserializeList(
                        StagedFile.SERIALIZER, in));
    }

    @Override
    protected UncommittedResults<StagedFile> takeUnsequenced(OperatorStateStore state)
            throws Exception {
        ListState<StagedFile> held =
                new SimpleVersionedListState<>(
                        state.getListState(
                                new ListStateDescriptor<>(
                                        "files", BytePrimitiveArraySerializer.INSTANCE)),
                        StagedFile.SERIALIZER);
        ListState<Boolean> ended =
                state.getListState(new ListStateDescriptor<>("ended", Types.BOOLEAN));
        UncommittedResults<StagedFile> gathered =
                new UncommittedResults<>(
                        CollectionUtil.iterableToList(held.get()),
                        ended.get().iterator().hasNext());
        held.clear();
        return gathered;
    }

    @Override
    public LineageVertex getLineageVertex() {
        return PathLineage.sink(target.location().flinkPath());
    }
}
