package io.chunkwise.index.btree;

import io.chunkwise.index.dataset.ArrowMemory;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

import java.nio.ByteBuffer;

/** Reads the values of one column as keys, while the column is open. */
@Internal
public final class KeyReader {

    private final KeyType type;
    private final @Nullable ByteBuffer validity;
    private final @Nullable ByteBuffer offsets;
    private final ByteBuffer data;
    private final Key key;

    public KeyReader(KeyType type, FieldVector column) {
        this(type, column, new Key());
    }

    /**
     * @param key the key that each read overwrites and returns
     */
    KeyReader(KeyType type, FieldVector column, Key key) {
        this.type = type;
        this.validity =
                column.getNullCount() == 0 ? null : ArrowMemory.view(column.getValidityBuffer());
        this.offsets = type.isString() ? ArrowMemory.view(column.getOffsetBuffer()) : null;
        this.data = ArrowMemory.view(column.getDataBuffer());
        this.key = key;
    }

    /** The key of a row, valid until the next call. */
    public Key read(int row) {
        if (validity != null && (validity.get(row / Byte.SIZE) >> (row % Byte.SIZE) & 1) == 0) {
            // An empty key stands for NULL.
            key.length = 0;
        } else if (type.isNumber()) {
            type.setNumber(integer(data, row), key);
        } else if (offsets != null) {
            int start = (int) integer(offsets, row);
            int length = (int) integer(offsets, row + 1) - start;
            KeyType.startString(length, key);
            // Byte 0 is the marker that tells an empty string from NULL.
            data.get(start, key.array, 1, length);
        } else {
            int at = row * type.width();
            KeyType.setDecimal(data.getLong(at + Long.BYTES), data.getLong(at), key);
        }
        return key;
    }

    /** Reads a value, or for a string column an offset, whose size is the type's width. */
    private long integer(ByteBuffer buffer, int index) {
        return switch (type.width()) {
            case Long.BYTES -> buffer.getLong(index * Long.BYTES);
            case Integer.BYTES -> buffer.getInt(index * Integer.BYTES);
            case Short.BYTES -> buffer.getShort(index * Short.BYTES);
            default -> buffer.get(index);
        };
    }
}
