package io.chunkwise.ndarray.sink;

import io.chunkwise.core.commit.Commit;
import io.chunkwise.core.commit.CommitTarget;
import io.chunkwise.core.commit.CommittingSink;
import io.chunkwise.core.sink.SinkInput;
import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.core.source.PathLineage;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.ndarray.sink.grid.BatchForwarder;
import io.chunkwise.ndarray.sink.grid.BlockInput;
import io.chunkwise.ndarray.sink.grid.BlockPlanner;
import io.chunkwise.ndarray.sink.grid.GridTopology;
import io.chunkwise.ndarray.sink.zarr.AppendWriter;
import io.chunkwise.ndarray.sink.zarr.SinkSpec;
import io.chunkwise.ndarray.sink.zarr.StagedBatch;
import io.chunkwise.ndarray.sink.zarr.StoreCommits;
import io.chunkwise.ndarray.source.NdArraySource;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.streaming.api.transformations.TransformationWithLineage;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.sink.constraint.ConstraintEnforcer;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.UUID;

/**
 * Writes rows to a Zarr store, exactly once. With dimensions, a batch job writes a grid. Without
 * them, a batch or streaming job appends the rows along the dimension {@code row}.
 *
 * <pre>{@code
 * NdArraySink.builder()
 *         .setPath("/data/embeddings.zarr")
 *         .addColumn("id", DataTypes.BIGINT())
 *         .addColumn("embedding", DataTypes.ARRAY(DataTypes.FLOAT()))
 *         .setArrayLength("embedding", 768)
 *         .build()
 *         .addTo(rows);
 * }</pre>
 */
@PublicEvolving
public final class NdArraySink extends CommittingSink<RowData, StagedBatch>
        implements LineageVertexProvider {

    private static final long serialVersionUID = 1L;

    private final SinkSpec declared;
    private final @Nullable Integer parallelism;

    /** Fitted to the store when the job is planned, so that all its tasks encode alike. */
    private SinkSpec spec;

    /**
     * The query that the sink runs itself, if any. It is needed only while the job's graph is
     * built.
     */
    private transient @Nullable BlockInput blocks;

    NdArraySink(SinkSpec spec, @Nullable Integer parallelism, boolean allowStaleRestore) {
        super(spec.path().toString(), spec.overwrite(), allowStaleRestore);
        this.declared = spec;
        this.spec = spec;
        this.parallelism = parallelism;
    }

    public static NdArraySinkBuilder builder() {
        return new NdArraySinkBuilder();
    }

    /**
     * Writes a stream with as many writers as the memory budget allows. With {@link
     * DataStream#sinkTo} instead, the sink's parallelism is the number of appending writers, and
     * they share the budget.
     */
    public DataStreamSink<RowData> addTo(DataStream<RowData> rows) {
        return rows.sinkTo(this)
                .setParallelism(writers(rows.getExecutionEnvironment().getConfiguration()));
    }

    /**
     * Writes a grid from a query's rows or, if they come straight from an array scan, from its
     * blocks. The rows are then never made.
     *
     * @param aggregateColumns expressions that compute the sink's columns from the partial result
     *     of a whole group. Empty unless the operators between the scan and the sink only merge
     *     partial results.
     */
    @Internal
    public DataStreamSink<RowData> addToQuery(
            DataStream<RowData> rows, List<Expression> aggregateColumns, ClassLoader classes) {
        SourceTransformation<?, ?, ?> scan =
                scanBehind(rows.getTransformation(), !aggregateColumns.isEmpty());
        if (scan != null && scan.getSource() instanceof NdArraySource source) {
            try {
                blocks =
                        BlockPlanner.plan(
                                        declared.fitted(),
                                        source,
                                        aggregateColumns,
                                        writers(rows.getExecutionEnvironment().getConfiguration()),
                                        classes)
                                .orElse(null);
            } catch (IOException e) {
                throw new ValidationException(e.getMessage(), e);
            }
        }
        if (scan == null || blocks == null) {
            return addTo(rows);
        }
        DataStreamSource<Long> start =
                rows.getExecutionEnvironment().fromSequence(0, 0).setParallelism(1);
        start.name(scan.getName());
        ((TransformationWithLineage<?>) start.getTransformation())
                .setLineageVertex(scan.getLineageVertex());
        return addTo(
                start.map(
                                number -> (RowData) new GenericRowData(0),
                                InternalTypeInfo.of(RowType.of()))
                        .name("Start")
                        .setParallelism(1));
    }

    /**
     * The source whose rows reach the sink unchanged, or only merged, if there is one. Flink's NOT
     * NULL check is passed over, since {@link BlockPlanner} refuses a query whose values need it.
     */
    private static @Nullable SourceTransformation<?, ?, ?> scanBehind(
            Transformation<?> rows, boolean merged) {
        boolean passes =
                (merged && rows instanceof OneInputTransformation)
                        || rows instanceof PartitionTransformation
                        || (rows instanceof OneInputTransformation<?, ?> step
                                && step.getOperatorFactory()
                                        instanceof SimpleOperatorFactory<?> factory
                                && factory.getOperator() instanceof ConstraintEnforcer);
        return passes
                ? scanBehind(rows.getInputs().get(0), merged)
                : rows instanceof SourceTransformation<?, ?, ?> source ? source : null;
    }

    /** The number of writers in a job with this configuration. */
    @Internal
    public int writers(ReadableConfig job) {
        return spec.sizing().writers(spec.name(), SinkSizing.jobParallelism(job), parallelism);
    }

    @Override
    protected DataStream<RowData> plan(DataStream<RowData> rows, UUID planId) throws IOException {
        ReadableConfig job = rows.getExecutionEnvironment().getConfiguration();
        RuntimeExecutionMode mode = job.get(ExecutionOptions.RUNTIME_MODE);
        boolean batch =
                mode == RuntimeExecutionMode.BATCH
                        || (mode == RuntimeExecutionMode.AUTOMATIC && !SinkInput.isUnbounded(rows));
        requireMode(batch);
        if (blocks != null) {
            spec = blocks.sink();
            return GridTopology.stage(rows, blocks, planId, writers(job));
        }
        spec = declared.fitted();
        return spec.store().isGrid() ? GridTopology.stage(rows, spec, planId, writers(job)) : rows;
    }

    /** Refuses what only a batch job can do. */
    @Internal
    public void requireMode(boolean batch) {
        if (!batch && spec.store().isGrid()) {
            throw new ValidationException(
                    spec.name()
                            + " writes a grid, which needs batch mode. Without a primary key, a stream's rows are appended.");
        }
        if (!batch && spec.overwrite()) {
            throw new ValidationException(spec.name() + " can overwrite only in batch mode.");
        }
    }

    @Override
    public CommittingSinkWriter<RowData, StagedBatch> createWriter(WriterInitContext context)
            throws IOException {
        if (spec.store().isGrid()) {
            return new BatchForwarder(context.metricGroup());
        }
        return new AppendWriter(
                spec, context.getTaskInfo().getNumberOfParallelSubtasks(), context.metricGroup());
    }

    @Override
    protected CommitTarget<StagedBatch> openTarget() throws IOException {
        return new StoreCommits(spec);
    }

    @Override
    protected GathererPlace gathererPlace() {
        return GathererPlace.IN_COMMITTER;
    }

    @Override
    protected Commit<StagedBatch> readUnsequenced(int version, DataInputView in)
            throws IOException {
        return StagedBatch.readUnsequenced(in);
    }

    @Override
    public SimpleVersionedSerializer<StagedBatch> getWriteResultSerializer() {
        return StagedBatch.SERIALIZER;
    }

    @Override
    public LineageVertex getLineageVertex() {
        LineageDataset store = PathLineage.of(spec.path());
        return () -> List.of(store);
    }
}
