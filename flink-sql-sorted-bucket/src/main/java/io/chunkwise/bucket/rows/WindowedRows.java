package io.chunkwise.bucket.rows;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.util.ExceptionUtils;

import java.io.IOException;
import java.util.List;

/** Adds window functions to rows that come by partition, and in the window's order within each. */
@Internal
public final class WindowedRows extends KeyedRows {

    private final KeyedRows input;
    private final GroupStarts partitionStarts;
    private final KeyBuffer partition;
    private final KeyBuffer.RowReader reader;
    private final List<WindowFrame.Evaluator> functions;
    private final List<JoinedRowData> results;
    private boolean started;
    private boolean inputLeft;
    private long next;

    /**
     * @param functions the window functions, which must have been opened on {@code partition}
     */
    public WindowedRows(
            KeyedRows input,
            GroupStarts partitionStarts,
            KeyBuffer partition,
            List<WindowFrame.Evaluator> functions) {
        this.input = input;
        this.partitionStarts = partitionStarts;
        this.partition = partition;
        this.reader = partition.newReader();
        this.functions = functions;
        this.results = functions.stream().map(function -> new JoinedRowData()).toList();
    }

    @Override
    public boolean advance() throws IOException {
        if (next == partition.size() && !loadPartition()) {
            return false;
        }
        RowData row = reader.row(next);
        RowData result = row;
        try {
            for (int at = 0; at < functions.size(); at++) {
                result = results.get(at).replace(result, functions.get(at).of(next, row));
            }
        } catch (Exception e) {
            ExceptionUtils.rethrowIOException(e);
        }
        next++;
        return setCurrent(this, result);
    }

    private boolean loadPartition() throws IOException {
        if (!started) {
            started = true;
            inputLeft = input.advance() && partitionStarts.startsGroup(input);
        }
        if (!inputLeft) {
            return false;
        }
        setCurrent(input, row());
        partition.clear();
        next = 0;
        do {
            partition.add(input.row());
            inputLeft = input.advance();
        } while (inputLeft && !partitionStarts.startsGroup(input));
        return true;
    }
}
