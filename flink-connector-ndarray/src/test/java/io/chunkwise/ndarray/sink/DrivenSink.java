package io.chunkwise.ndarray.sink;

import io.chunkwise.ndarray.sink.append.AppendWriter;
import io.chunkwise.ndarray.sink.commit.StagedBatch;
import io.chunkwise.ndarray.sink.commit.StoreCommitter;
import io.chunkwise.ndarray.sink.spec.SinkSpec;
import io.chunkwise.ndarray.source.NdArraySource;
import io.chunkwise.testing.SourceDriver;

import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;
import org.apache.flink.runtime.metrics.groups.InternalSinkWriterMetricGroup;
import org.apache.flink.runtime.metrics.groups.UnregisteredMetricGroups;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Runs an appending sink's writers and committer on the test's own thread. Rows are made from ids.
 */
final class DrivenSink implements AutoCloseable {

    private final SinkSpec spec;
    private final List<AppendWriter> writers = new ArrayList<>();
    private final SinkWriterMetricGroup metrics = InternalSinkWriterMetricGroup.wrap(new Metrics());
    private final StoreCommitter committer;
    private final Map<String, Gauge<?>> gauges = new HashMap<>();

    /**
     * A job with checkpoints, or a restart of one.
     *
     * @param job tells jobs apart
     */
    DrivenSink(NdArraySinkBuilder sink, String job, int parallelism) throws IOException {
        this(sink, job, parallelism, true);
    }

    DrivenSink(NdArraySinkBuilder sink, String job, int parallelism, boolean checkpointed)
            throws IOException {
        spec = sink.build().spec().fitted();
        committer = new StoreCommitter(spec, job);
        for (int subtask = 0; subtask < parallelism; subtask++) {
            writers.add(
                    new AppendWriter(
                            spec,
                            StagedBatch.Origin.writerName(job, subtask, checkpointed),
                            parallelism,
                            metrics));
        }
    }

    static NdArraySinkBuilder table(Object path) {
        return NdArraySink.builder()
                .setPath(path.toString())
                .addColumn("id", DataTypes.BIGINT())
                .addColumn("name", DataTypes.STRING());
    }

    static RowData row(long id) {
        return GenericRowData.of(id, StringData.fromString("n" + id));
    }

    static List<Long> range(long from, long to) {
        return LongStream.range(from, to).boxed().toList();
    }

    /** The ids that our source reads, in order. Each must have its own name beside it. */
    static List<Long> ids(Object path) throws Exception {
        NdArraySource source =
                NdArraySource.builder()
                        .setPath(path.toString())
                        .addColumn("id", DataTypes.BIGINT().notNull())
                        .addColumn("name", DataTypes.STRING().notNull())
                        .build();
        try (var driver =
                SourceDriver.start(
                        source,
                        1,
                        row -> {
                            assertThat(row.getString(1).toString())
                                    .startsWith("n" + row.getLong(0));
                            return row.getLong(0);
                        })) {
            return driver.finishAll();
        }
    }

    /** One whole batch job. */
    static void append(NdArraySinkBuilder sink, String job, long from, long to) throws Exception {
        try (DrivenSink driven = new DrivenSink(sink, job, 1, false)) {
            driven.commit(driven.write(0, from, to).checkpoint());
        }
    }

    DrivenSink write(int subtask, long from, long to) throws Exception {
        for (long id = from; id < to; id++) {
            write(subtask, row(id));
        }
        return this;
    }

    void write(int subtask, RowData row) throws Exception {
        writers.get(subtask).write(row, null);
    }

    /** The batches go through their serializer. */
    List<StagedBatch> checkpoint() throws Exception {
        List<StagedBatch> batches = new ArrayList<>();
        for (AppendWriter writer : writers) {
            writer.flush(false);
            for (StagedBatch batch : writer.prepareCommit()) {
                batches.add(
                        StagedBatch.SERIALIZER.deserialize(
                                StagedBatch.SERIALIZER.getVersion(),
                                StagedBatch.SERIALIZER.serialize(batch)));
            }
        }
        return batches;
    }

    void commit(List<StagedBatch> batches) throws IOException, InterruptedException {
        committer.commit(
                batches.stream().<Committer.CommitRequest<StagedBatch>>map(Request::new).toList());
    }

    SinkWriterMetricGroup metrics() {
        return metrics;
    }

    long gauge(String name) {
        return ((Number) gauges.get(name).getValue()).longValue();
    }

    @Override
    public void close() throws IOException {
        for (AppendWriter writer : writers) {
            writer.close();
        }
    }

    private record Request(StagedBatch getCommittable)
            implements Committer.CommitRequest<StagedBatch> {
        @Override
        public int getNumberOfRetries() {
            return 0;
        }

        @Override
        public void signalFailedWithKnownReason(Throwable reason) {
            throw new AssertionError(reason);
        }

        @Override
        public void signalFailedWithUnknownReason(Throwable reason) {
            throw new AssertionError(reason);
        }

        @Override
        public void retryLater() {
            throw new AssertionError("No batch is put off.");
        }

        @Override
        public void updateAndRetryLater(StagedBatch batch) {
            retryLater();
        }

        @Override
        public void signalAlreadyCommitted() {}
    }

    private final class Metrics extends UnregisteredMetricGroups.UnregisteredOperatorMetricGroup {
        @Override
        public <V, G extends Gauge<V>> G gauge(String name, G gauge) {
            gauges.put(name, gauge);
            return gauge;
        }
    }
}
