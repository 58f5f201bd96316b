package io.chunkwise.bucket.source;

import io.chunkwise.bucket.batch.BatchRows;
import io.chunkwise.bucket.batch.KeyedBatches;
import io.chunkwise.bucket.rows.KeyedRows;
import io.chunkwise.bucket.rows.Workspace;

import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.io.Serializable;
import java.util.List;

/** Makes a source's records from the opened roots of its scan. */
interface SplitOutput<T> extends Serializable {

    /** How many shares of the budget the output takes. */
    int budgetShares();

    Records<T> open(List<KeyedBatches> inputs, Workspace workspace) throws Exception;

    /** One split's records, in steps between which a checkpoint may fall. */
    interface Records<T> {

        /** Moves to the next step, and says whether there is one. */
        boolean advance() throws IOException;

        /** Emits the records of this step, and returns their number. */
        int emit(SourceOutput<T> output) throws IOException;
    }

    /** The rows as they are. */
    record Rows() implements SplitOutput<RowData> {
        @Override
        public int budgetShares() {
            return 0;
        }

        @Override
        public Records<RowData> open(List<KeyedBatches> inputs, Workspace workspace) {
            KeyedRows rows = new BatchRows(inputs.get(0));
            return new Records<>() {
                @Override
                public boolean advance() throws IOException {
                    return rows.advance();
                }

                @Override
                public int emit(SourceOutput<RowData> output) {
                    output.collect(rows.row());
                    return 1;
                }
            };
        }
    }
}
