package io.chunkwise.core.sink;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.MultisetType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The bytes that rows take in columnar buffers: estimated from the schema, or measured. */
@Internal
public final class RowWidth {

    /** What a string, bytes or collection of unknown length counts as at planning. */
    public static final long UNKNOWN_BYTES = 8 << 10;

    private static final int OFFSET_BYTES = 4;
    private static final int LONGEST_CHARACTER = 4;

    private final List<Long> columnEstimates = new ArrayList<>();
    private final long fixedBytes;
    private final int[] variablePositions;
    private final LogicalType[] variableTypes;

    /**
     * @param arrayLengths the declared lengths of ARRAY columns, by column name
     */
    public RowWidth(RowType type, Map<String, Integer> arrayLengths) {
        long fixed = 0;
        List<Integer> variable = new ArrayList<>();
        for (int i = 0; i < type.getFieldCount(); i++) {
            LogicalType column = type.getTypeAt(i);
            Integer length = arrayLengths.get(type.getFieldNames().get(i));
            long bytes = fixedBytes(column);
            if (length != null && column instanceof ArrayType array) {
                bytes = length * fixedBytes(array.getElementType());
            }
            if (bytes > 0) {
                fixed += bytes;
                columnEstimates.add(bytes);
            } else {
                variable.add(i);
                addEstimates(column, /* repeated= */ false);
            }
        }
        this.fixedBytes = fixed;
        this.variablePositions = variable.stream().mapToInt(Integer::intValue).toArray();
        this.variableTypes = variable.stream().map(type::getTypeAt).toArray(LogicalType[]::new);
    }

    /** The width that the schema implies. Unknown lengths count as wide. */
    public long estimate() {
        return Math.max(1, columnEstimates.stream().mapToLong(Long::longValue).sum());
    }

    /** Whether every row has the same width. */
    public boolean isFixed() {
        return variablePositions.length == 0;
    }

    /** The parts of {@link #estimate}, one for each column, nested ones included. */
    public List<Long> columnEstimates() {
        return List.copyOf(columnEstimates);
    }

    /** This row's width. Measuring costs nothing where the schema fixes the width. */
    public long measure(RowData row) {
        long bytes = fixedBytes;
        for (int i = 0; i < variablePositions.length; i++) {
            bytes += fieldBytes(row, variablePositions[i], variableTypes[i]);
        }
        return bytes;
    }

    private void addEstimates(LogicalType type, boolean repeated) {
        long fixed = fixedBytes(type);
        if (fixed > 0) {
            columnEstimates.add(repeated ? UNKNOWN_BYTES : fixed);
        } else if (type.getChildren().isEmpty()) {
            long longest = UNKNOWN_BYTES;
            if (!repeated && type.is(LogicalTypeFamily.CHARACTER_STRING)) {
                longest = (long) LONGEST_CHARACTER * LogicalTypeChecks.getLength(type);
            } else if (!repeated && type.is(LogicalTypeFamily.BINARY_STRING)) {
                longest = LogicalTypeChecks.getLength(type);
            }
            columnEstimates.add(OFFSET_BYTES + Math.min(longest, UNKNOWN_BYTES));
        } else {
            for (LogicalType child : type.getChildren()) {
                addEstimates(child, repeated || !(type instanceof RowType));
            }
        }
    }

    /** The bytes of every value of a type, or 0 if they vary. */
    private static long fixedBytes(LogicalType type) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN, TINYINT, NULL -> 1;
            case SMALLINT -> 2;
            case INTEGER, FLOAT, DATE, TIME_WITHOUT_TIME_ZONE, INTERVAL_YEAR_MONTH -> 4;
            case BIGINT,
                    DOUBLE,
                    TIMESTAMP_WITHOUT_TIME_ZONE,
                    TIMESTAMP_WITH_LOCAL_TIME_ZONE,
                    INTERVAL_DAY_TIME ->
                    8;
            case DECIMAL -> 16;
            default -> 0;
        };
    }

    private static long fieldBytes(RowData row, int position, LogicalType type) {
        long fixed = fixedBytes(type);
        if (fixed > 0) {
            return fixed;
        }
        if (row.isNullAt(position)) {
            return OFFSET_BYTES;
        }
        return variableBytes(
                switch (type.getTypeRoot()) {
                    case CHAR, VARCHAR -> row.getString(position);
                    case BINARY, VARBINARY -> row.getBinary(position);
                    case ARRAY -> row.getArray(position);
                    case MAP, MULTISET -> row.getMap(position);
                    default -> RowData.createFieldGetter(type, position).getFieldOrNull(row);
                },
                type);
    }

    private static long elementBytes(ArrayData array, LogicalType type) {
        long bytes = fixedBytes(type) * array.size();
        if (bytes == 0) {
            ArrayData.ElementGetter getter = ArrayData.createElementGetter(type);
            for (int i = 0; i < array.size(); i++) {
                bytes += variableBytes(getter.getElementOrNull(array, i), type);
            }
        }
        return bytes;
    }

    private static long variableBytes(@Nullable Object value, LogicalType type) {
        long bytes = OFFSET_BYTES;
        if (value instanceof BinaryStringData text) {
            bytes += text.getSizeInBytes();
        } else if (value instanceof StringData text) {
            bytes += text.toBytes().length;
        } else if (value instanceof byte[] binary) {
            bytes += binary.length;
        } else if (value instanceof ArrayData array) {
            bytes += elementBytes(array, type.getChildren().get(0));
        } else if (value instanceof MapData map && type instanceof MapType entries) {
            bytes += elementBytes(map.keyArray(), entries.getKeyType());
            bytes += elementBytes(map.valueArray(), entries.getValueType());
        } else if (value instanceof MapData counts && type instanceof MultisetType set) {
            bytes += elementBytes(counts.keyArray(), set.getElementType());
            bytes += (long) Integer.BYTES * counts.size();
        } else if (value instanceof RowData row) {
            List<LogicalType> fields = type.getChildren();
            for (int i = 0; i < fields.size(); i++) {
                bytes += fieldBytes(row, i, fields.get(i));
            }
        } else if (value != null) {
            bytes += UNKNOWN_BYTES;
        }
        return bytes;
    }
}
