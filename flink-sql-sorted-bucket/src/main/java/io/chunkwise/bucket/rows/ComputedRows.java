package io.chunkwise.bucket.rows;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;
import org.apache.flink.util.ExceptionUtils;

import java.io.IOException;
import java.util.List;

/** Runs each row through filters and projections, each of which gives a row or none. */
@Internal
public final class ComputedRows extends KeyedRows {

    private final KeyedRows input;
    private final List<FlatMapFunction<RowData, RowData>> functions;
    private final Catcher catcher = new Catcher();

    private int next;

    public ComputedRows(KeyedRows input, List<FlatMapFunction<RowData, RowData>> functions) {
        this.input = input;
        this.functions = functions;
        this.next = functions.size();
    }

    @Override
    public boolean advance() throws IOException {
        catcher.caught = false;
        while (!catcher.caught) {
            if (next == functions.size()) {
                if (!input.advance()) {
                    return false;
                }
                next = 0;
            }
            try {
                functions.get(next++).flatMap(input.row(), catcher);
            } catch (Exception e) {
                ExceptionUtils.rethrowIOException(e);
            }
        }
        return true;
    }

    private final class Catcher implements Collector<RowData> {
        boolean caught;

        @Override
        public void collect(RowData row) {
            caught = standOn(input, row);
        }

        @Override
        public void close() {}
    }
}
