package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.sink.zarr.StagedBatch;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;
import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * Passes what the {@link GridTopology} staged on to the committer. The chunks are not written in
 * this sink writer, because giving it its own parallelism would make SQL shuffle every row by its
 * key.
 */
@Internal
public final class BatchForwarder implements CommittingSinkWriter<RowData, StagedBatch> {

    private final SinkWriterMetricGroup metrics;
    private final List<StagedBatch> batches = new ArrayList<>();

    public BatchForwarder(SinkWriterMetricGroup metrics) {
        this.metrics = metrics;
    }

    @Override
    public void write(RowData row, Context context) throws IOException {
        StagedBatch.Tiles batch =
                (StagedBatch.Tiles)
                        StagedBatch.SERIALIZER.deserialize(
                                StagedBatch.SERIALIZER.getVersion(), row.getBinary(0));
        metrics.getNumRecordsSendCounter().inc(batch.rows());
        metrics.getNumBytesSendCounter().inc(batch.bytes());
        batches.add(batch);
    }

    @Override
    public void flush(boolean endOfInput) {}

    @Override
    public Collection<StagedBatch> prepareCommit() {
        List<StagedBatch> all = List.copyOf(batches);
        batches.clear();
        return all;
    }

    @Override
    public void close() {}
}
