package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.source.PullReader;
import io.chunkwise.ndarray.source.split.ScanSplit;

import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A reader that adds something to a {@link PullReader}. */
abstract class ForwardingReader implements SourceReader<RowData, ScanSplit> {

    final PullReader<RowData, ScanSplit> inner;

    ForwardingReader(PullReader<RowData, ScanSplit> inner) {
        this.inner = inner;
    }

    @Override
    public void start() {
        inner.start();
    }

    @Override
    public List<ScanSplit> snapshotState(long checkpointId) {
        return inner.snapshotState(checkpointId);
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return inner.isAvailable();
    }

    @Override
    public void addSplits(List<ScanSplit> splits) {
        inner.addSplits(splits);
    }

    @Override
    public void notifyNoMoreSplits() {
        inner.notifyNoMoreSplits();
    }

    @Override
    public void handleSourceEvents(SourceEvent event) {
        inner.handleSourceEvents(event);
    }

    @Override
    public void close() throws IOException {
        inner.close();
    }
}
