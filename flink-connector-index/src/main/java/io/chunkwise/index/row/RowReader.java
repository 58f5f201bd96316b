package io.chunkwise.index.row;

import io.chunkwise.index.dataset.Batch;
import io.chunkwise.index.dataset.LanceLocation;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;

import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

import java.io.IOException;

/** Reads the rows of a batch as Flink rows, whose values do not refer to the batch's memory. */
@Internal
public final class RowReader {

    private final ValueReader[] columns;
    private final @Nullable GenericRowData reused;

    /**
     * @param type the types of the batch's first columns
     * @param reuse whether each row, and its arrays of numbers, may overwrite the one before
     * @throws IOException if a NOT NULL column has a NULL, on which Flink would compute nonsense
     */
    public RowReader(Batch batch, RowType type, boolean reuse, LanceLocation location)
            throws IOException {
        this.columns = new ValueReader[batch.rows() == 0 ? 0 : type.getFieldCount()];
        this.reused = reuse ? new GenericRowData(columns.length) : null;
        for (int i = 0; i < columns.length; i++) {
            FieldVector column = batch.columns().get(i);
            if (!type.getTypeAt(i).isNullable() && column.getNullCount() > 0) {
                throw new IOException(
                        "The column '"
                                + type.getFieldNames().get(i)
                                + "' of "
                                + location
                                + " has a NULL, but the table declares it NOT NULL.");
            }
            columns[i] = ValueReaders.of(column, type.getTypeAt(i), reuse);
        }
    }

    public GenericRowData read(int index) {
        GenericRowData row = reused == null ? new GenericRowData(columns.length) : reused;
        for (int i = 0; i < columns.length; i++) {
            row.setField(i, columns[i].read(index));
        }
        return row;
    }
}
