package io.chunkwise.bucket.batch;

import io.chunkwise.bucket.rows.KeyedRows;

import org.apache.flink.annotation.Internal;

import java.util.Arrays;

/** The keys of a batch, each a prefix and a rest as {@link KeyedRows} describes them. */
@Internal
public final class BatchKeys {

    long[] prefixes = {};
    private byte[][] rests = {};

    /** Whether all keys are integers that are not NULL. Then {@link #rests} means nothing. */
    private boolean numbers = true;

    private int size;

    /** Makes room for new keys. They count as integers until a key of another kind is set. */
    public BatchKeys reset(int newSize) {
        if (prefixes.length < newSize) {
            prefixes = new long[newSize];
        }
        size = newSize;
        numbers = true;
        return this;
    }

    public void set(int row, long prefix, byte[] rest) {
        prefixes[row] = prefix;
        if (numbers) {
            if (Arrays.equals(rest, KeyedRows.NUMBER)) {
                return;
            }
            numbers = false;
            rests = rests.length < size ? new byte[size][] : rests;
            Arrays.fill(rests, 0, row, KeyedRows.NUMBER);
        }
        rests[row] = rest;
    }

    /** Sets all keys from a column without NULLs. */
    public void setNumbers(long[] values) {
        System.arraycopy(values, 0, prefixes, 0, size);
    }

    public boolean areNumbers() {
        return numbers;
    }

    public long prefix(int row) {
        return prefixes[row];
    }

    public byte[] rest(int row) {
        return numbers ? KeyedRows.NUMBER : rests[row];
    }

    boolean areDistinctNumbers(int rows) {
        int row = 1;
        while (numbers && row < rows && prefixes[row] != prefixes[row - 1]) {
            row++;
        }
        return numbers && row >= rows;
    }

    boolean hasNull(int row) {
        return !numbers && rests[row][rests[row].length - 1] == 0;
    }

    int compare(int row, BatchKeys other, int otherRow) {
        long prefix = prefixes[row];
        long otherPrefix = other.prefixes[otherRow];
        if (prefix != otherPrefix) {
            return prefix < otherPrefix ? -1 : 1;
        }
        return numbers && other.numbers
                ? 0
                : KeyedRows.compare(prefix, rest(row), otherPrefix, other.rest(otherRow));
    }

    /** The first row after this one, and before the limit, that has another key. */
    int endOfKey(int row, int limit) {
        int end = row + 1;
        while (end < limit && compare(end, this, row) == 0) {
            end++;
        }
        return end;
    }

    /**
     * The first row of a range whose key is above the key at {@code otherRow}, or else the end of
     * the range.
     *
     * @param orEqual whether an equal key counts too
     */
    int firstAbove(int from, int to, BatchKeys other, int otherRow, boolean orEqual) {
        int low = from;
        int high = to;
        while (low < high) {
            int middle = (low + high) >>> 1;
            int order = compare(middle, other, otherRow);
            if (order > 0 || (orEqual && order == 0)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }

    /** Copies one key from another batch. Rows must be set in ascending order. */
    void copy(int row, BatchKeys source, int sourceRow) {
        if (numbers && source.numbers) {
            prefixes[row] = source.prefixes[sourceRow];
        } else {
            set(row, source.prefixes[sourceRow], source.rest(sourceRow));
        }
    }
}
