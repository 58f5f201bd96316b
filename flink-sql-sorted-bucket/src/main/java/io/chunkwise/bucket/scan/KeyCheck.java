package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.batch.BatchKeys;
import io.chunkwise.bucket.key.BucketHash;
import io.chunkwise.bucket.layout.KeySample;
import io.chunkwise.bucket.rows.KeyedRows;
import io.chunkwise.bucket.rows.RowKey;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.expression.vector.VectorRow;

import org.apache.flink.table.types.logical.LogicalTypeRoot;

import java.io.IOException;

/**
 * Makes the keys of one file's batches, and checks that each key belongs in the file's bucket and
 * is in order.
 */
final class KeyCheck {

    private final TableRead read;
    private final String file;
    private final int bucket;
    private final int buckets;
    private final boolean sorted;
    private final boolean orderIsKey;
    private final boolean wideNumber;
    private final RowKey rowKey;
    private final BucketHash hash;
    private long lastPrefix = Long.MIN_VALUE;
    private byte[] lastRest = {};

    KeyCheck(TableRead read, String file, int bucket) {
        this.read = read;
        this.file = file;
        this.bucket = bucket;
        this.buckets = read.table().buckets();
        this.sorted = read.table().isSortedBy(read.order());
        this.orderIsKey = read.order().equals(read.table().bucketColumns());
        this.wideNumber = read.table().typeOf(read.order().get(0)).is(LogicalTypeRoot.BIGINT);
        this.rowKey = new RowKey(read.type(), read.order());
        this.hash = new BucketHash(read.type(), read.table().bucketColumns());
    }

    void fill(Vector[] columns, int count, BatchKeys keys) throws IOException {
        int number = rowKey.numberColumn();
        if (number >= 0 && orderIsKey && !columns[number].flagged) {
            keys.setNumbers(columns[number].longs);
            checkNumbers(columns[number].longs, count);
            return;
        }
        VectorRow row = new VectorRow(columns);
        for (int at = 0; at < count; at++) {
            rowKey.setRow(row.at(at));
            keys.set(at, rowKey.prefix(), rowKey.rest());
            if (rowKey.rest() != lastRest || rowKey.prefix() != lastPrefix) {
                checkBucket(hash.hash(row));
                checkNext(rowKey.prefix(), rowKey.rest());
            }
        }
    }

    private void checkNumbers(long[] values, int count) throws IOException {
        checkNext(values[0], KeyedRows.NUMBER);
        long previous = values[0];
        for (int at = 0; at < count; at++) {
            long value = values[at];
            checkBucket(
                    wideNumber
                            ? BucketHash.ofLong(value, BucketHash.SEED)
                            : BucketHash.ofInt((int) value, BucketHash.SEED));
            if (sorted && value < previous) {
                throw unsorted();
            }
            previous = value;
        }
        lastPrefix = previous;
    }

    private void checkBucket(int keyHash) throws IOException {
        int belongs;
        if ((buckets & (buckets - 1)) == 0) {
            belongs = keyHash & (buckets - 1);
        } else {
            // Math.floorMod branches on the sign, which is random here.
            int remainder = keyHash % buckets;
            belongs = remainder + ((remainder >> 31) & buckets);
        }
        if (belongs != bucket) {
            throw KeySample.misplaced(read.table(), file, belongs);
        }
    }

    private void checkNext(long prefix, byte[] rest) throws IOException {
        if (sorted && KeyedRows.compare(lastPrefix, lastRest, prefix, rest) > 0) {
            throw unsorted();
        }
        lastPrefix = prefix;
        lastRest = rest;
    }

    private IOException unsorted() {
        return new IOException(
                file
                        + ": the file is not sorted by "
                        + read.order()
                        + ". If the table was written without sortBy, declare 'sort-columns' = '': the reader then sorts each bucket itself, and still saves the shuffle");
    }
}
