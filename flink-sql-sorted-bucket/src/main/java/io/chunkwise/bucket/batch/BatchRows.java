package io.chunkwise.bucket.batch;

import io.chunkwise.bucket.rows.KeyedRows;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.expression.vector.VectorRow;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.Arrays;

/** Views batches a row at a time. */
@Internal
public final class BatchRows extends KeyedRows {

    private final KeyedBatches batches;
    private final Vector[] columns;
    private final VectorRow view;
    private BatchKeys keys = new BatchKeys();
    private int position = -1;
    private int size;

    public BatchRows(KeyedBatches batches) {
        this.batches = batches;
        this.columns = new Vector[batches.type().getFieldCount()];
        this.view = new VectorRow(columns);
    }

    @Override
    public boolean advance() throws IOException {
        if (position + 1 < size) {
            return moveTo(position + 1);
        }
        return batches.advance() && enter(0);
    }

    @Override
    public void close() throws IOException {
        batches.close();
    }

    /** The current row's number in its batch. */
    int position() {
        return position;
    }

    /**
     * Moves to a row of the input's current batch, after the caller has advanced the input itself.
     */
    boolean enter(int row) {
        Arrays.setAll(columns, column -> batches.column(column).requireNoFailure());
        keys = batches.keys();
        size = batches.size();
        return moveTo(row);
    }

    /** Moves to another row of the same batch. */
    boolean moveTo(int row) {
        position = row;
        return setCurrent(keys.prefix(row), keys.rest(row), view.at(row));
    }
}
