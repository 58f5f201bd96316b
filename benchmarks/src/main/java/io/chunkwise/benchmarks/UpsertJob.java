package io.chunkwise.benchmarks;

import io.chunkwise.index.sink.LanceSink;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

import static org.apache.flink.util.Preconditions.checkState;

/** A streaming job into a Lance table with a key, which takes one batch of rows at a time. */
final class UpsertJob implements AutoCloseable {

    /** The job runs in this JVM, and finds its input here. */
    private static final Queue<RowData> ROWS = new ConcurrentLinkedQueue<>();

    private static volatile CompletableFuture<Void> moreRows = new CompletableFuture<>();

    private final Bench bench;
    private final Path table;
    private final JobClient job;

    UpsertJob(Bench bench, Path table, RowType columns) throws Exception {
        this.bench = bench;
        this.table = table;
        StreamExecutionEnvironment env =
                bench.streams().enableCheckpointing(Duration.ofDays(1).toMillis());
        env.getCheckpointConfig().setMinPauseBetweenCheckpoints(0);
        RateLimiterStrategy<NumberSequenceSource.NumberSequenceSplit> whileRowsWait =
                parallelism -> count -> whenRowsWait();
        DataGeneratorSource<RowData> source =
                new DataGeneratorSource<>(
                        number -> ROWS.remove(),
                        Long.MAX_VALUE,
                        whileRowsWait,
                        InternalTypeInfo.of(columns));
        LanceSink.forRowData(columns)
                .setPath(table.toString())
                .setPrimaryKey("id")
                .build()
                .addTo(
                        env.fromSource(source, WatermarkStrategy.noWatermarks(), "batches")
                                .setParallelism(1));
        this.job = env.executeAsync();
        // A checkpoint is refused until all tasks run.
        while (bench.checkpoint(job.getJobID()).handle((path, refusal) -> refusal != null).get()) {
            pause();
        }
    }

    /** Returns the seconds from the first row until readers see the batch. */
    double upsert(List<RowData> batch) throws Exception {
        List<Object> before = markers();
        long start = System.nanoTime();
        CompletableFuture<Void> waiting;
        synchronized (ROWS) {
            ROWS.addAll(batch);
            waiting = moreRows;
            moreRows = new CompletableFuture<>();
        }
        waiting.complete(null);
        while (!ROWS.isEmpty()) {
            pause();
        }
        bench.checkpoint(job.getJobID()).get();
        while (markers().equals(before)) {
            pause();
        }
        return (System.nanoTime() - start) / 1e9;
    }

    @Override
    public void close() {
        CompletableFuture<?> end = job.getJobExecutionResult();
        job.cancel().join();
        end.handle((result, cancelled) -> true).join();
    }

    private static CompletableFuture<Void> whenRowsWait() {
        synchronized (ROWS) {
            return ROWS.isEmpty() ? moreRows : CompletableFuture.completedFuture(null);
        }
    }

    /**
     * The times of the sink's commit marker files, which change after each commit. Polling the
     * table itself would take CPU time from the sink.
     */
    private List<Object> markers() throws IOException {
        List<Object> times = new ArrayList<>();
        File[] sinks = table.resolve("_chunkwise").toFile().listFiles();
        for (File sink : sinks == null ? new File[0] : sinks) {
            Path marker = sink.toPath().resolve("commits.lance");
            if (Files.exists(marker)) {
                times.add(Files.getLastModifiedTime(marker));
            }
        }
        return times;
    }

    private void pause() throws Exception {
        checkState(!bench.hasEnded(job.getJobID()), "The job has failed: see its log.");
        Thread.sleep(2);
    }
}
