package io.chunkwise.bucket.parquet;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;

/**
 * One column of a batch. Booleans, integers, dates and the bits of floats are longs. Strings are
 * their bytes, and all else is in Flink's internal form.
 */
@Internal
public final class ColumnValues {

    final boolean[] nulls;
    final long[] longs;
    final Object[] objects;

    private final LogicalType type;

    public ColumnValues(LogicalType type, int capacity) {
        this.type = type;
        boolean primitive =
                type.isAnyOf(
                                LogicalTypeFamily.INTEGER_NUMERIC,
                                LogicalTypeFamily.APPROXIMATE_NUMERIC)
                        || type.isAnyOf(LogicalTypeRoot.BOOLEAN, LogicalTypeRoot.DATE);
        nulls = new boolean[capacity];
        longs = new long[primitive ? capacity : 0];
        objects = new Object[primitive ? 0 : capacity];
    }

    /** A column that repeats a value, given in Flink's internal form. */
    public static ColumnValues constant(LogicalType type, int capacity, @Nullable Object value) {
        ColumnValues column = new ColumnValues(type, capacity);
        if (value == null) {
            Arrays.fill(column.nulls, true);
        } else if (value instanceof Boolean flag) {
            Arrays.fill(column.longs, flag ? 1 : 0);
        } else if (value instanceof Float number) {
            Arrays.fill(column.longs, Float.floatToRawIntBits(number));
        } else if (value instanceof Double number) {
            Arrays.fill(column.longs, Double.doubleToRawLongBits(number));
        } else if (value instanceof Number number) {
            Arrays.fill(column.longs, number.longValue());
        } else {
            Arrays.fill(column.objects, value instanceof StringData text ? text.toBytes() : value);
        }
        return column;
    }

    public boolean[] nulls() {
        return nulls;
    }

    public long[] longs() {
        return longs;
    }

    /** A value in Flink's internal form. */
    public @Nullable Object get(int at) {
        if (nulls[at]) {
            return null;
        }
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> longs[at] != 0;
            case TINYINT -> (byte) longs[at];
            case SMALLINT -> (short) longs[at];
            case INTEGER, DATE -> (int) longs[at];
            case BIGINT -> longs[at];
            case FLOAT -> Float.intBitsToFloat((int) longs[at]);
            case DOUBLE -> Double.longBitsToDouble(longs[at]);
            case CHAR, VARCHAR -> StringData.fromBytes((byte[]) objects[at]);
            default -> objects[at];
        };
    }

    boolean isPrimitive() {
        return objects.length == 0;
    }
}
