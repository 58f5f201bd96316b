package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.sink.zarr.CellEncoder;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * Numbers one key column's values in the order in which a pack's rows first show them. This runs
 * for every cell, so it recognises a value by the row's own bits, and encodes only new values.
 */
final class KeyDictionary {

    private static final int MILLISECONDS = 3;

    private final CellEncoder column;
    private final int position;
    private final LogicalTypeRoot root;
    private final int precision;

    /** Whether a row's value is one long, and is never NULL. */
    private final boolean raw;

    private final KeyValues values;
    private final Map<Object, Integer> ids = new HashMap<>();
    private long[] bitsById = new long[16];
    private int count;
    private int last = -1;
    private long lastBits;

    KeyDictionary(CellEncoder column, RowType rowType) {
        this.column = column;
        this.position = rowType.getFieldIndex(column.spec().name());
        LogicalType type = rowType.getTypeAt(position);
        this.root = type.getTypeRoot();
        boolean timestamp = type.is(LogicalTypeFamily.TIMESTAMP);
        this.precision = timestamp ? LogicalTypeChecks.getPrecision(type) : 0;
        this.raw =
                !type.isNullable()
                        && (timestamp
                                ? precision <= MILLISECONDS
                                : type.isAnyOf(
                                        LogicalTypeRoot.DOUBLE,
                                        LogicalTypeRoot.FLOAT,
                                        LogicalTypeRoot.BIGINT,
                                        LogicalTypeRoot.INTEGER,
                                        LogicalTypeRoot.DATE));
        this.values = new KeyValues(column.spec());
    }

    KeyValues values() {
        return values;
    }

    /** The id of the last row's key. */
    int last() {
        return last;
    }

    /** Looks up a row's key, and returns how far its id is from the last one. */
    int advance(RowData row) {
        if (!raw && column.spec().holdsStrings()) {
            return lookUp(column.keyText(row), row);
        }
        // Rows that come from a grid repeat a key or step to the next, which needs no hashing.
        long bits = raw ? rawBits(row) : column.keyBits(row);
        if (bits == lastBits && last >= 0) {
            return 0;
        }
        lastBits = bits;
        if (last + 1 < count && bitsById[last + 1] == bits) {
            last++;
            return 1;
        }
        return lookUp(bits, row);
    }

    private long rawBits(RowData row) {
        if (root == LogicalTypeRoot.DOUBLE) {
            return Double.doubleToRawLongBits(row.getDouble(position));
        }
        return switch (root) {
            case FLOAT -> Float.floatToRawIntBits(row.getFloat(position));
            case BIGINT -> row.getLong(position);
            case INTEGER, DATE -> row.getInt(position);
            default -> row.getTimestamp(position, precision).getMillisecond();
        };
    }

    private int lookUp(Object key, RowData row) {
        int before = last;
        Integer known = ids.putIfAbsent(key, count);
        last = known != null ? known : count++;
        if (known == null && key instanceof Long bits) {
            if (last == bitsById.length) {
                bitsById = Arrays.copyOf(bitsById, 2 * last);
            }
            bitsById[last] = bits;
            values.addBits(column.keyBits(row));
        } else if (known == null) {
            values.addText((String) key);
        }
        return last - before;
    }
}
