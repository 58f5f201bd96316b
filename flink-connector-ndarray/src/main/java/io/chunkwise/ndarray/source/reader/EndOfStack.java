package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.source.Marker;
import io.chunkwise.ndarray.scan.WholeGroups;
import io.chunkwise.ndarray.source.split.ScanSplit;

import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;

/**
 * Follows the blocks of a stack, and tells their consumer that its {@link WholeGroups} are
 * complete.
 */
record EndOfStack(BlockConsumer consumer, ScanSplit remainder)
        implements Marker<RowData, ScanSplit> {

    @Override
    public int emit(SourceOutput<RowData> output, int most) {
        consumer.endStack();
        return 0;
    }
}
