package io.chunkwise.bucket.rows;

import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.bucket.parquet.BatchRow;
import io.chunkwise.core.merge.Cursor;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/**
 * Makes the keys of {@link KeyedRows} for a batch. One integer column is its own prefix and needs
 * no allocation. The last byte of every key says whether it is free of NULLs.
 */
@Internal
public final class KeyMaker {

    static final byte[] NUMBER = {1};

    private static final byte[] NULL_NUMBER = {0};

    private final SortKey sortKey;
    private final int numberColumn;
    private final DataOutputSerializer bytes = new DataOutputSerializer(64);

    public KeyMaker(RowType row, List<String> order) {
        sortKey = new SortKey(row, order);
        int first = row.getFieldIndex(order.get(0));
        boolean isNumber =
                row.getTypeAt(first).is(LogicalTypeFamily.INTEGER_NUMERIC)
                        || row.getTypeAt(first).is(LogicalTypeRoot.DATE);
        numberColumn = order.size() == 1 && isNumber ? first : -1;
    }

    static boolean hasNull(byte[] rest) {
        return rest[rest.length - 1] == 0;
    }

    /** Whether each key that is not NULL has its column's value as its prefix. */
    public boolean isNumber() {
        return numberColumn >= 0;
    }

    public void fill(BatchRow batch, int count, long[] prefixes, byte[][] rests)
            throws IOException {
        if (isNumber()) {
            boolean[] nulls = batch.column(numberColumn).nulls();
            long[] values = batch.column(numberColumn).longs();
            for (int at = 0; at < count; at++) {
                prefixes[at] = nulls[at] ? Long.MIN_VALUE : values[at];
                byte[] rest = nulls[at] ? NULL_NUMBER : NUMBER;
                if (rests[at] != rest) {
                    rests[at] = rest;
                }
            }
            return;
        }
        byte[] rest = new byte[0];
        for (int at = 0; at < count; at++) {
            batch.moveTo(at);
            bytes.clear();
            bytes.writeBoolean(!sortKey.write(batch, bytes));
            if (!Arrays.equals(rest, 0, rest.length, bytes.getSharedBuffer(), 0, bytes.length())) {
                rest = bytes.getCopyOfBuffer();
            }
            rests[at] = rest;
            prefixes[at] = Cursor.prefixOf(rest, 0, rest.length);
        }
    }
}
