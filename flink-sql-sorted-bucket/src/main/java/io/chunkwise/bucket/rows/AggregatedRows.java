package io.chunkwise.bucket.rows;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.runtime.generated.AggsHandleFunction;
import org.apache.flink.util.ExceptionUtils;

import java.io.IOException;

/** One row for each group, from an input in which a group's rows are adjacent. */
@Internal
public final class AggregatedRows extends KeyedRows {

    private final KeyedRows input;
    private final PackedColumns carriedColumns;
    private final GroupStarts groupStarts;
    private final AggsHandleFunction aggregates;
    private final JoinedRowData result = new JoinedRowData();
    private boolean started;
    private boolean inputLeft;

    /**
     * @param carriedColumns the columns that are taken from a group's first row
     */
    public AggregatedRows(
            KeyedRows input,
            PackedColumns carriedColumns,
            GroupStarts groupStarts,
            AggsHandleFunction aggregates) {
        this.input = input;
        this.carriedColumns = carriedColumns;
        this.groupStarts = groupStarts;
        this.aggregates = aggregates;
    }

    @Override
    public boolean advance() throws IOException {
        if (!started) {
            started = true;
            inputLeft = input.advance() && groupStarts.startsGroup(input);
        }
        if (!inputLeft) {
            return false;
        }
        setCurrent(input, result);
        RowData columns = carriedColumns.take(input.row());
        try {
            aggregates.resetAccumulators();
            do {
                aggregates.accumulate(input.row());
                inputLeft = input.advance();
            } while (inputLeft && !groupStarts.startsGroup(input));
            result.replace(columns, aggregates.getValue());
        } catch (Exception e) {
            ExceptionUtils.rethrowIOException(e);
        }
        return true;
    }
}
