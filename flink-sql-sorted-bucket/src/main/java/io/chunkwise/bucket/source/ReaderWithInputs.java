package io.chunkwise.bucket.source;

import io.chunkwise.bucket.scan.ScanInputs;
import io.chunkwise.core.source.PullReader;
import io.chunkwise.planner.input.InputReceiver;

import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The reader of a scan that also takes broadcast or shuffled rows from Flink. Only batch jobs have
 * such scans.
 *
 * <p>Shuffled rows are sorted once, and then read bucket by bucket. So if the scan has shuffled
 * inputs, the reader waits for all its splits, and reads them in the order of their buckets.
 */
final class ReaderWithInputs<T> implements SourceReader<T, BucketSplit>, InputReceiver {

    private final PullReader<T, BucketSplit> reader;
    private final ScanInputs inputs;
    private final SourceReaderContext context;
    private final List<BucketSplit> collected = new ArrayList<>();
    private boolean collecting;

    ReaderWithInputs(
            PullReader<T, BucketSplit> reader,
            ScanInputs inputs,
            boolean shuffled,
            SourceReaderContext context) {
        this.reader = reader;
        this.inputs = inputs;
        this.collecting = shuffled;
        this.context = context;
    }

    @Override
    public void accept(int input, RowData row) throws IOException {
        inputs.add(input, row);
    }

    @Override
    public void start() {
        try {
            inputs.finish();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        reader.start();
    }

    @Override
    public void addSplits(List<BucketSplit> splits) {
        if (collecting) {
            collected.addAll(splits);
            context.sendSplitRequest();
        } else {
            reader.addSplits(splits);
        }
    }

    @Override
    public void notifyNoMoreSplits() {
        collecting = false;
        collected.sort(Comparator.comparingInt(BucketSplit::id));
        reader.addSplits(collected);
        reader.notifyNoMoreSplits();
    }

    @Override
    public InputStatus pollNext(ReaderOutput<T> output) throws IOException {
        InputStatus status = reader.pollNext(output);
        if (status == InputStatus.END_OF_INPUT) {
            inputs.requireAllRead();
        }
        return status;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return reader.isAvailable();
    }

    @Override
    public List<BucketSplit> snapshotState(long checkpointId) {
        throw new UnsupportedOperationException("A batch job takes no checkpoints.");
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }
}
