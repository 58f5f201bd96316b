package io.chunkwise.index.sink;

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
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.function.SerializableFunction;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/**
 * Appends rows to a Lance dataset exactly once, or replaces its rows atomically. It creates the
 * dataset if there is none.
 *
 * <pre>{@code
 * LanceSink.forRowData(rowType).setPath("/data/docs.lance").setLength("emb", 768).build().addTo(rows);
 * }</pre>
 *
 * @param <T> the type of the input
 */
@PublicEvolving
public final class LanceSink<T>
        implements Sink<T>,
                SupportsPreWriteTopology<T>,
                SupportsPreCommitTopology<StagedFile, LanceCommit>,
                SupportsCommitter<LanceCommit>,
                LineageVertexProvider {

    private static final long serialVersionUID = 1L;

    private final LanceTarget target;
    private final SerializableFunction<T, RowData> converter;
    private final LanceWriter.FileFactory files;

    @Internal
    public LanceSink(LanceTarget target, SerializableFunction<T, RowData> converter) {
        this(target, converter, DataFiles::new);
    }

    LanceSink(
            LanceTarget target,
            SerializableFunction<T, RowData> converter,
            LanceWriter.FileFactory files) {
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
    public int writers(int jobParallelism, @Nullable Integer requested) {
        return target.sizing().writers(target.name(), jobParallelism, requested);
    }

    @Override
    public DataStream<T> addPreWriteTopology(DataStream<T> input) {
        SinkInput.requireCommits(input, target.name());
        if (target.overwrite() && SinkInput.isUnbounded(input)) {
            throw new ValidationException(
                    target.name() + " cannot overwrite from an unbounded input.");
        }
        return input;
    }

    @Override
    public SinkWriter<T> createWriter(WriterInitContext context) throws IOException {
        return new LanceWriter<>(target, converter, files, context);
    }

    @Override
    public DataStream<CommittableMessage<LanceCommit>> addPreCommitTopology(
            DataStream<CommittableMessage<StagedFile>> staged) {
        try {
            return new LanceGatherer(target).addTo(staged, null, () -> LanceCommit.SERIALIZER);
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
    }

    @Override
    public Committer<LanceCommit> createCommitter(CommitterInitContext context) throws IOException {
        // Without a checkpoint, a later attempt repeats the commit of an earlier one.
        long ofEarlierAttempts = context.getTaskInfo().getAttemptNumber() > 0 ? Long.MAX_VALUE : -1;
        Committer<LanceCommit> committer =
                new LanceCommitter(
                        target, context.getRestoredCheckpointId().orElse(ofEarlierAttempts));
        return target.indexes() == null
                ? committer
                : new IndexingCommitter(committer, target.indexes(), context);
    }

    @Override
    public SimpleVersionedSerializer<StagedFile> getWriteResultSerializer() {
        return StagedFile.SERIALIZER;
    }

    @Override
    public SimpleVersionedSerializer<LanceCommit> getCommittableSerializer() {
        return LanceCommit.SERIALIZER;
    }

    @Override
    public LineageVertex getLineageVertex() {
        return PathLineage.sink(target.location().flinkPath());
    }
}
