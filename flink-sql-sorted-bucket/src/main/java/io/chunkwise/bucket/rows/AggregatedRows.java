package io.chunkwise.bucket.rows;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.runtime.generated.AggsHandleFunction;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.ExceptionUtils;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

/** One row for each group, from an input in which a group's rows are adjacent. */
@Internal
public final class AggregatedRows extends KeyedRows {

    private final KeyedRows input;
    private final Grouping carried;
    private final @Nullable Grouping group;
    private final @Nullable Grouping candidate;
    private final AggsHandleFunction aggregates;
    private final JoinedRowData result = new JoinedRowData();

    private boolean started;
    private boolean inputLeft;

    /**
     * @param carried the columns that are taken from a group's first row
     * @param finer the columns that divide a key into groups; empty if each key is one
     */
    public AggregatedRows(
            KeyedRows input,
            RowType type,
            List<Integer> carried,
            List<Integer> finer,
            AggsHandleFunction aggregates) {
        this.input = input;
        this.carried = new Grouping(type, carried);
        this.group = finer.isEmpty() ? null : new Grouping(type, finer);
        this.candidate = finer.isEmpty() ? null : new Grouping(type, finer);
        this.aggregates = aggregates;
    }

    @Override
    public boolean advance() throws IOException {
        if (!started) {
            started = true;
            inputLeft = input.advance();
        }
        if (!inputLeft) {
            return false;
        }
        standOn(input, result);
        RowData columns = carried.take(input.row());
        if (group != null) {
            group.take(input.row());
        }
        try {
            aggregates.resetAccumulators();
            do {
                aggregates.accumulate(input.row());
                inputLeft = input.advance();
            } while (inputLeft && input.hasKey(prefix(), rest()) && staysInGroup());
            result.replace(columns, aggregates.getValue());
        } catch (Exception e) {
            ExceptionUtils.rethrowIOException(e);
        }
        return true;
    }

    private boolean staysInGroup() {
        return group == null
                || candidate == null
                || candidate.take(input.row()).equals(group.values());
    }
}
