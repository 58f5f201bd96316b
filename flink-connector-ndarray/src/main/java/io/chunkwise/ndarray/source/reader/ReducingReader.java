package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.source.PullReader;
import io.chunkwise.ndarray.reduce.PartialResults;
import io.chunkwise.ndarray.source.split.ScanSplit;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Emits partial results when they fill their share of the budget, and at the end.
 *
 * <p>Checkpoints hold no partial results. Instead they hold all work since the last flush as not
 * yet done, and a flush happens within one poll, so each cell counts exactly once after any
 * restore.
 */
@Internal
public final class ReducingReader extends ForwardingReader {

    private final PartialResults results;
    private final List<ScanSplit> sinceFlush = new ArrayList<>();

    public ReducingReader(PullReader<RowData, ScanSplit> inner, PartialResults results) {
        super(inner);
        this.results = results;
    }

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) throws IOException {
        InputStatus status = inner.pollNext(output);
        if (status == InputStatus.END_OF_INPUT || results.isFull()) {
            results.flush(output);
            sinceFlush.clear();
            sinceFlush.addAll(inner.unfinishedSplits());
        }
        return status;
    }

    @Override
    public void addSplits(List<ScanSplit> splits) {
        sinceFlush.addAll(splits);
        super.addSplits(splits);
    }

    @Override
    public List<ScanSplit> snapshotState(long checkpointId) {
        // The inner reader has to see the checkpoint, though its own position is not kept.
        super.snapshotState(checkpointId);
        return List.copyOf(sinceFlush);
    }

    @Override
    public void close() throws IOException {
        results.close();
        super.close();
    }
}
