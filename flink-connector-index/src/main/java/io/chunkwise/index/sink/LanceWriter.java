package io.chunkwise.index.sink;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.sink.RowWidth;
import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.core.sink.WriteBehind;
import io.chunkwise.index.dataset.FileLayout;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.NativeHeap;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.row.ArrowTypes;
import io.chunkwise.index.row.BatchBuilder;
import io.chunkwise.index.row.SchemaCheck;

import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.lance.Dataset;

import java.io.IOException;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Cuts rows into batches by their bytes, which a background thread encodes and stores. */
final class LanceWriter<T> implements CommittingSinkWriter<T, StagedFile> {

    /** Makes the files of a writer. Tests put slow storage here. */
    @FunctionalInterface
    interface FileFactory extends Serializable {
        DataFiles create(LanceLocation location, String format, long fileBytes);
    }

    /**
     * Lance copies a column's batches until it has over 8 MiB, and then joins the copies. A batch
     * of this size avoids both steps for a table with one or two wide columns.
     */
    private static final long LARGEST_BATCH_BYTES = (16 << 20) + (512 << 10);

    /** One batch is filled while another is written. */
    private static final int BATCHES_IN_FLIGHT = 2;

    private final Function<T, RowData> converter;
    private final LanceLocation location;
    private final SinkWriterMetricGroup metrics;
    private final Snapshot snapshot;
    private final FileLayout layout;
    private final Schema schema;
    private final RowWidth width;
    private final BatchBuilder batch;
    private final DataFiles files;
    private final WriteBehind writes;
    private final long batchLimit;

    private ByteBudget.@Nullable Lease lease;
    private long batchBytes;
    private volatile long lastSendMillis;

    LanceWriter(
            LanceTarget target,
            Function<T, RowData> converter,
            FileFactory factory,
            WriterInitContext context)
            throws IOException {
        this.converter = converter;
        this.location = target.location();
        this.metrics = context.metricGroup();
        this.snapshot = location.findOrCreate(target.newSchema());
        try {
            this.layout = target.layout(snapshot);
            this.schema =
                    SchemaCheck.forWriting(
                            snapshot, target.columns(), target.lengths(), target.overwrite());
        } catch (IOException e) {
            snapshot.close();
            throw e;
        }
        int writers = context.getTaskInfo().getNumberOfParallelSubtasks();
        ByteBudget budget =
                new ByteBudget(
                        Math.min(
                                BATCHES_IN_FLIGHT * LARGEST_BATCH_BYTES,
                                target.sizing().newWriterBudget(writers).size()));
        long fileBytes = target.fileBytes(writers, budget);
        budget.registerMetrics(metrics);
        metrics.setCurrentSendTimeGauge(() -> lastSendMillis);
        this.width = new RowWidth(target.columns(), ArrowTypes.lengthsOf(schema));
        this.batch = new BatchBuilder(schema, target.columns(), !layout.format().equals("2.0"));
        this.batchLimit = Math.min(fileBytes, Math.max(1, budget.size() / BATCHES_IN_FLIGHT));
        if (width.isFixed() && batchLimit == LARGEST_BATCH_BYTES) {
            NativeHeap.expectEqualPages();
        }
        this.files = factory.create(location, layout.format(), fileBytes);
        this.writes = new WriteBehind(context.getTaskInfo().getTaskNameWithSubtasks(), budget);
    }

    @Override
    public void write(T element, Context context) throws IOException, InterruptedException {
        RowData row = converter.apply(element);
        if (row.getRowKind() != RowKind.INSERT) {
            throw new IOException(
                    "Cannot write a row of the kind "
                            + row.getRowKind()
                            + " to "
                            + location
                            + ": without a primary key, rows are only appended.");
        }
        append(row);
    }

    /** The schema of the data files. */
    Schema schema() {
        return schema;
    }

    void append(RowData row) throws IOException, InterruptedException {
        long rowBytes = width.measure(row);
        if (batchBytes + rowBytes > batchLimit || batch.rows() == SinkSizing.MOST_BATCH_ROWS) {
            submit();
        }
        if (lease == null) {
            lease = writes.acquire(Math.max(batchLimit, rowBytes));
        }
        try {
            batch.append(row);
        } catch (IOException e) {
            metrics.getNumRecordsOutErrorsCounter().inc();
            throw new IOException(
                    "Cannot write a row to " + location + ". " + e.getMessage(), e.getCause());
        }
        batchBytes += rowBytes;
    }

    @Override
    public void flush(boolean endOfInput) throws IOException, InterruptedException {
        submit();
        writes.flush();
    }

    @Override
    public Collection<StagedFile> prepareCommit() throws IOException {
        Map<String, Long> finished = files.finish();
        if (finished.isEmpty()) {
            return List.of();
        }
        long version = snapshot.call("read", Dataset::latestVersion);
        return finished.entrySet().stream()
                .map(
                        file ->
                                new StagedFile(
                                        file.getKey(),
                                        file.getValue(),
                                        version,
                                        layout,
                                        StagedFile.Content.ROWS))
                .toList();
    }

    @Override
    public void close() throws IOException {
        try (snapshot;
                files;
                batch;
                ByteBudget.Lease unsent = lease) {
            writes.close();
        }
    }

    private void submit() {
        if (lease == null) {
            return;
        }
        long bytes = batchBytes;
        metrics.getIOMetricGroup().getNumRecordsOutCounter().inc(batch.rows());
        metrics.getIOMetricGroup().getNumBytesOutCounter().inc(bytes);
        VectorSchemaRoot full = batch.finish();
        writes.submit(
                lease,
                new WriteBehind.Write() {
                    @Override
                    public void run() throws IOException {
                        long start = System.nanoTime();
                        files.write(full, bytes);
                        lastSendMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
                    }

                    @Override
                    public void release() {
                        full.close();
                    }
                });
        lease = null;
        batchBytes = 0;
    }
}
