package io.chunkwise.bucket.key;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.RowData;

import java.io.IOException;

/** Turns some columns of a row into bytes, by which rows are sorted or told apart. */
@Internal
public interface RowEncoder {

    /** Appends the row's bytes. They are never a prefix of the bytes of a different row. */
    void encode(RowData row, DataOutputSerializer out) throws IOException;
}
