package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.core.source.RecordBatch;
import io.chunkwise.ndarray.scan.WholeGroups;
import io.chunkwise.ndarray.source.split.ScanSplit;

import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;

/**
 * Follows the blocks of a stack, and tells their consumer that its {@link WholeGroups} are
 * complete.
 */
record EndOfStack(BlockConsumer consumer, ScanSplit remainder)
        implements Piece<RecordBatch<RowData, ScanSplit>>, RecordBatch<RowData, ScanSplit> {

    @Override
    public long peakBytes() {
        return 0;
    }

    @Override
    public EndOfStack load() {
        return this;
    }

    @Override
    public int emit(SourceOutput<RowData> output, int most) {
        consumer.endStack();
        return 0;
    }

    @Override
    public long heldBytes() {
        return 0;
    }

    @Override
    public void close() {}
}
