package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.sink.spec.CellEncoder;

import org.apache.flink.table.data.RowData;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Numbers one key column's values in the order in which a block's rows first show them. */
final class KeyDictionary {

    private final CellEncoder column;
    private final boolean text;
    private final KeyValues values;
    private final Map<Object, Integer> ids = new HashMap<>();
    private long[] bitsById = new long[16];
    private int count;
    private int last = -1;

    KeyDictionary(CellEncoder column) {
        this.column = column;
        this.text = column.spec().holdsStrings();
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
        int before = last;
        if (text) {
            lookUp(column.keyText(row));
            return last - before;
        }
        // Rows that come from a grid repeat a key or step to the next, which needs no hashing.
        long bits = column.keyBits(row);
        if (before >= 0 && bitsById[before] == bits) {
            return 0;
        }
        if (before + 1 < count && bitsById[before + 1] == bits) {
            last++;
            return 1;
        }
        lookUp(bits);
        return last - before;
    }

    private void lookUp(Object key) {
        Integer known = ids.putIfAbsent(key, count);
        if (known != null) {
            last = known;
            return;
        }
        last = count++;
        if (key instanceof Long bits) {
            if (last == bitsById.length) {
                bitsById = Arrays.copyOf(bitsById, 2 * last);
            }
            bitsById[last] = bits;
            values.addBits(bits);
        } else {
            values.addText((String) key);
        }
    }
}
