package io.chunkwise.bucket.rows;

import io.chunkwise.core.merge.Cursor;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.util.Arrays;

/**
 * A cursor over rows and their keys. A row is valid until the next {@link #advance}.
 *
 * <p>A key has two parts. Its "prefix" is a long that decides most comparisons. Its "rest" is a
 * byte array that decides between keys with equal prefixes. That array is never changed, and its
 * last byte is 0 if the key has a NULL.
 */
@Internal
public abstract class KeyedRows implements Cursor {

    /** The rest of a key that is one integer, and so is its own prefix. */
    @SuppressWarnings("MutablePublicArray") // The bytes of a key are never changed.
    public static final byte[] NUMBER = {1};

    /** The rest of a key that is one integer column, if that column is NULL. */
    @SuppressWarnings("MutablePublicArray") // The bytes of a key are never changed.
    public static final byte[] NULL_NUMBER = {0};

    private static final RowData NO_ROW = new GenericRowData(0);

    private long prefix;
    private byte[] rest = NUMBER;
    private RowData row = NO_ROW;

    public final RowData row() {
        return row;
    }

    @Override
    public final long prefix() {
        return prefix;
    }

    /** The smallest number shares its prefix with NULL, so there the prefix is not enough. */
    @Override
    public final boolean prefixIsKey() {
        return rest == NUMBER && prefix != Long.MIN_VALUE;
    }

    public final byte[] rest() {
        return rest;
    }

    public final boolean hasKey(long otherPrefix, byte[] otherRest) {
        return prefix == otherPrefix && (rest == otherRest || Arrays.equals(rest, otherRest));
    }

    public final int compareKeys(KeyedRows other) {
        return compare(prefix, rest, other.prefix, other.rest);
    }

    public static int compare(long prefix, byte[] rest, long otherPrefix, byte[] otherRest) {
        if (prefix != otherPrefix) {
            return prefix < otherPrefix ? -1 : 1;
        }
        return rest == otherRest ? 0 : Arrays.compareUnsigned(rest, otherRest);
    }

    /**
     * Does not close the inputs, because the {@link Workspace} closes everything that was opened.
     */
    @Override
    public void close() throws IOException {}

    /** Makes this the current row, and returns true for {@link #advance} to pass on. */
    protected final boolean setCurrent(long newPrefix, byte[] newRest, RowData newRow) {
        prefix = newPrefix;
        // The array and the row object seldom change, and storing a reference costs the collector's
        // write barrier.
        if (rest != newRest) {
            rest = newRest;
        }
        if (row != newRow) {
            row = newRow;
        }
        return true;
    }

    protected final boolean setCurrent(KeyedRows key, RowData newRow) {
        return setCurrent(key.prefix, key.rest, newRow);
    }
}
