package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.source.PullReader;
import io.chunkwise.expression.step.SmallTable;
import io.chunkwise.ndarray.source.split.ScanSplit;
import io.chunkwise.planner.input.InputReceiver;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The reader of an analysis. It takes in the plan's small tables before it starts, and emits
 * partial results when they fill their share of the budget, and at the end.
 *
 * <p>Checkpoints hold no partial results. Instead they hold all work since the last flush as not
 * yet done, and a flush happens within one poll, so each cell counts exactly once after any
 * restore.
 */
@Internal
public final class AnalysisReader extends ForwardingReader implements InputReceiver {
    private final AnalysisRun run;
    private final List<ScanSplit> sinceFlush = new ArrayList<>();

    public AnalysisReader(PullReader<RowData, ScanSplit> inner, AnalysisRun run) {
        super(inner);
        this.run = run;
    }

    @Override
    public void accept(int input, RowData row) throws IOException {
        run.tables().get(input).add(row);
    }

    @Override
    public void start() {
        try {
            for (SmallTable table : run.tables()) {
                table.index();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        super.start();
    }

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) throws IOException {
        InputStatus status = inner.pollNext(output);
        if (status == InputStatus.END_OF_INPUT || run.isFull()) {
            run.flush(output);
            sinceFlush.clear();
            sinceFlush.addAll(inner.unfinishedSplits());
        }
        return status;
    }

    @Override
    public void addSplits(List<ScanSplit> splits) {
        if (run.gathersPartials()) {
            sinceFlush.addAll(splits);
        }
        super.addSplits(splits);
    }

    @Override
    public List<ScanSplit> snapshotState(long checkpointId) {
        // The inner reader has to see the checkpoint, even where its own position is not kept.
        List<ScanSplit> unfinished = super.snapshotState(checkpointId);
        return run.gathersPartials() ? List.copyOf(sinceFlush) : unfinished;
    }

    @Override
    public void close() throws IOException {
        try (run) {
            super.close();
        }
    }
}
