package io.chunkwise.planner.input;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;

import java.io.IOException;

/** A source reader that is given all the rows of its step's inputs before it is started. */
@Internal
public interface InputReceiver {
    /** The row is valid only during the call. */
    void accept(int input, RowData row) throws IOException;
}
