package io.chunkwise.ndarray.source.reader;

import io.chunkwise.ndarray.grid.Block;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;

import java.io.IOException;

/** What becomes of one dataset's loaded blocks, on the task thread. */
@Internal
@FunctionalInterface
public interface BlockConsumer {

    /** Takes some of the block's rows after the first {@code done}; 0 of them only at its end. */
    int consume(Block block, long done, int most, SourceOutput<RowData> output) throws IOException;
}
