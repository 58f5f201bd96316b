package io.chunkwise.bucket.rows;

import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.core.merge.Cursor;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/**
 * Computes the key of each row that is passed to {@link #setRow}. A key of one integer column is
 * its own prefix, and needs no allocation.
 */
@Internal
public final class RowKey extends KeyedRows {

    private final SortKey sortKey;
    private final int numberColumn;
    private final RowData.FieldGetter firstColumn;
    private final DataOutputSerializer bytes = new DataOutputSerializer(64);

    public RowKey(RowType row, List<String> order) {
        int first = row.getFieldIndex(order.get(0));
        LogicalType type = row.getTypeAt(first);
        boolean isNumber =
                type.is(LogicalTypeFamily.INTEGER_NUMERIC) || type.is(LogicalTypeRoot.DATE);
        this.sortKey = new SortKey(row, order);
        this.numberColumn = order.size() == 1 && isNumber ? first : -1;
        this.firstColumn = RowData.createFieldGetter(type.copy(true), first);
    }

    /** The position of the integer column that is the whole key, or -1 if there is none. */
    public int numberColumn() {
        return numberColumn;
    }

    /**
     * Makes this the current row. If its key equals the previous row's key, {@link #rest} stays the
     * same array.
     */
    public RowKey setRow(RowData row) throws IOException {
        if (numberColumn >= 0) {
            Number value = (Number) firstColumn.getFieldOrNull(row);
            setCurrent(
                    value == null ? Long.MIN_VALUE : value.longValue(),
                    value == null ? NULL_NUMBER : NUMBER,
                    row);
            return this;
        }
        bytes.clear();
        bytes.writeBoolean(!sortKey.write(row, bytes));
        byte[] rest = rest();
        if (!Arrays.equals(rest, 0, rest.length, bytes.getSharedBuffer(), 0, bytes.length())) {
            rest = bytes.getCopyOfBuffer();
        }
        setCurrent(Cursor.prefixOf(rest, 0, rest.length), rest, row);
        return this;
    }

    @Override
    public boolean advance() {
        return false;
    }
}
