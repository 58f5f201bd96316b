package io.chunkwise.bucket.rows;

import io.chunkwise.core.merge.Cursor;
import io.chunkwise.core.merge.RecordCursor;

import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Rows that were stored as the records of a sort or scratch file. A record's key consists of the
 * row key's prefix and rest, any further bytes to sort by, and the length of the rest.
 */
abstract class RecordRows extends KeyedRows {

    private static final VarHandle INTS =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    private final PackedRow view;

    RecordRows(RowType type) {
        view = new PackedRow(type);
    }

    /** Appends a record key that sorts by the row's key, and then by the further bytes. */
    static void writeKey(
            KeyedRows rows, byte[] further, int furtherLength, DataOutputSerializer out)
            throws IOException {

        out.writeLong(rows.prefix() ^ Long.MIN_VALUE);
        out.write(rows.rest());
        out.write(further, 0, furtherLength);
        out.writeInt(rows.rest().length);
    }

    final boolean setCurrent(RecordCursor record) {
        return setCurrent(record, 0);
    }

    /**
     * @param skipped how many bytes of the record's key precede the row's key
     */
    final boolean setCurrent(RecordCursor record, int skipped) {
        byte[] array = record.array();
        int start = record.keyOffset() + skipped + Long.BYTES;
        int end = start + (int) INTS.get(array, record.valueOffset() - Integer.BYTES);
        byte[] rest =
                Arrays.equals(rest(), 0, rest().length, array, start, end)
                        ? rest()
                        : Arrays.copyOfRange(array, start, end);
        return setCurrent(
                Cursor.prefixOf(array, start - Long.BYTES, Long.BYTES),
                rest,
                view.at(array, record.valueOffset(), record.valueLength()));
    }
}
