package io.chunkwise.bucket.key;

import io.chunkwise.core.merge.FloatOrder;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Turns columns into bytes whose unsigned order is Spark's: ascending, NULL first, strings by
 * UTF-8, NaN last and -0.0 equal to 0.0. No key's bytes are a prefix of another key's bytes.
 */
@Internal
public final class SortKey implements RowEncoder {

    private static final int WIDE_DECIMAL_BYTES = 16;

    private final OrderedColumn[] columns;
    private final LogicalType[] types;

    /** A column of a row, and the order of its values. */
    public record OrderedColumn(int position, boolean descending, boolean nullsLast)
            implements Serializable {

        public static OrderedColumn ascending(int position) {
            return new OrderedColumn(position, /* descending= */ false, /* nullsLast= */ false);
        }
    }

    public SortKey(RowType row, List<String> columns) {
        this(
                columns.stream()
                        .map(name -> OrderedColumn.ascending(row.getFieldIndex(name)))
                        .toList(),
                row);
    }

    private SortKey(List<OrderedColumn> columns, RowType row) {
        this.columns = columns.toArray(OrderedColumn[]::new);
        this.types =
                columns.stream()
                        .map(column -> row.getTypeAt(column.position()))
                        .toArray(LogicalType[]::new);
    }

    /** A key in which each column has its own direction. */
    public static SortKey of(RowType row, List<OrderedColumn> columns) {
        return new SortKey(columns, row);
    }

    /** Whether a column of this type can be hashed and ordered. */
    public static boolean supports(LogicalType type) {
        return type.isAnyOf(
                        LogicalTypeFamily.NUMERIC,
                        LogicalTypeFamily.CHARACTER_STRING,
                        LogicalTypeFamily.BINARY_STRING)
                || type.isAnyOf(
                        LogicalTypeRoot.BOOLEAN,
                        LogicalTypeRoot.DATE,
                        LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE,
                        LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
    }

    /** Whether equal values of the two types have the same hash and the same bytes. */
    public static boolean areAlike(LogicalType one, LogicalType other) {
        return one.copy(true).equals(other.copy(true))
                || Stream.of(LogicalTypeFamily.CHARACTER_STRING, LogicalTypeFamily.BINARY_STRING)
                        .anyMatch(family -> one.is(family) && other.is(family));
    }

    /** Compares two values in Flink's internal form. */
    public static int compare(LogicalType type, Object one, Object other) throws IOException {
        return Arrays.compareUnsigned(bytesOf(type, one), bytesOf(type, other));
    }

    /** Appends the row's key, and says whether it has a NULL. */
    public boolean write(RowData row, DataOutputSerializer out) throws IOException {
        boolean hasNull = false;
        for (int i = 0; i < columns.length; i++) {
            OrderedColumn column = columns[i];
            boolean isNull = row.isNullAt(column.position());
            out.writeBoolean(isNull == column.nullsLast());
            if (isNull) {
                hasNull = true;
                continue;
            }
            int start = out.length();
            writeValue(row, column.position(), types[i], out);
            if (column.descending()) {
                byte[] bytes = out.getSharedBuffer();
                for (int at = start, end = out.length(); at < end; at++) {
                    bytes[at] = (byte) ~bytes[at];
                }
            }
        }
        return hasNull;
    }

    @Override
    public void encode(RowData row, DataOutputSerializer out) throws IOException {
        write(row, out);
    }

    private static byte[] bytesOf(LogicalType type, Object value) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(32);
        writeValue(GenericRowData.of(value), 0, type, out);
        return out.getCopyOfBuffer();
    }

    private static void writeValue(RowData row, int at, LogicalType type, DataOutputSerializer out)
            throws IOException {
        switch (type.getTypeRoot()) {
            case BOOLEAN -> out.writeBoolean(row.getBoolean(at));
            case TINYINT -> out.writeInt(row.getByte(at) ^ Integer.MIN_VALUE);
            case SMALLINT -> out.writeInt(row.getShort(at) ^ Integer.MIN_VALUE);
            case INTEGER, DATE -> out.writeInt(row.getInt(at) ^ Integer.MIN_VALUE);
            case BIGINT -> out.writeLong(row.getLong(at) ^ Long.MIN_VALUE);
            case FLOAT -> writeDouble(row.getFloat(at), out);
            case DOUBLE -> writeDouble(row.getDouble(at), out);
            case CHAR, VARCHAR -> {
                Utf8Bytes text = Utf8Bytes.of(row.getString(at));
                writeBytes(text.array(), text.start(), text.end(), out);
            }
            case BINARY, VARBINARY -> {
                byte[] bytes = row.getBinary(at);
                writeBytes(bytes, 0, bytes.length, out);
            }
            case DECIMAL -> writeDecimal(row, at, (DecimalType) type, out);
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
                TimestampData time = row.getTimestamp(at, LogicalTypeChecks.getPrecision(type));
                out.writeLong(time.getMillisecond() ^ Long.MIN_VALUE);
                out.writeInt(time.getNanoOfMillisecond());
            }
            default -> throw new IllegalArgumentException(type + " cannot be part of a key.");
        }
    }

    private static void writeDouble(double value, DataOutputSerializer out) throws IOException {
        out.writeLong(FloatOrder.key(value + 0d) ^ Long.MIN_VALUE);
    }

    private static void writeDecimal(
            RowData row, int at, DecimalType type, DataOutputSerializer out) throws IOException {
        DecimalData value = row.getDecimal(at, type.getPrecision(), type.getScale());
        if (DecimalData.isCompact(type.getPrecision())) {
            out.writeLong(value.toUnscaledLong() ^ Long.MIN_VALUE);
            return;
        }
        byte[] unscaled = value.toUnscaledBytes();
        out.writeBoolean(unscaled[0] >= 0);
        for (int i = unscaled.length; i < WIDE_DECIMAL_BYTES; i++) {
            out.write(unscaled[0] >> 7);
        }
        out.write(unscaled);
    }

    /** Two zeros end the value, so a zero inside it is followed by a one. */
    private static void writeBytes(byte[] bytes, int start, int end, DataOutputSerializer out)
            throws IOException {
        int written = start;
        for (int at = start; at < end; at++) {
            if (bytes[at] == 0) {
                out.write(bytes, written, at + 1 - written);
                out.write(1);
                written = at + 1;
            }
        }
        out.write(bytes, written, end - written);
        out.writeShort(0);
    }
}
