package io.chunkwise.planner.input;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.table.data.RowData;

import java.io.Serializable;

/**
 * Divides some of a step's inputs into parts, as its source divides its data into splits. The rows
 * of a part then go only to the reader that gets the splits of that part.
 */
@Internal
public interface InputPartitioning extends Serializable {

    /** The number of parts, which are numbered from 0. */
    int parts();

    /** Whether an input is divided into parts. Any other input is broadcast. */
    boolean includes(int input);

    int partOf(int input, RowData row);

    int partOf(SourceSplit split);
}
