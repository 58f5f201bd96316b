package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.key.BucketHash;
import io.chunkwise.bucket.layout.KeySample;
import io.chunkwise.bucket.parquet.BatchRow;
import io.chunkwise.bucket.rows.KeyMaker;
import io.chunkwise.bucket.rows.KeyedRows;

import org.apache.flink.table.types.logical.LogicalTypeRoot;

import java.io.IOException;

/** Makes the keys of one file's batches, and proves each to be in its bucket and in order. */
final class KeyCheck {

    private final TableRead read;
    private final String file;
    private final int bucket;
    private final int buckets;
    private final boolean sorted;
    private final boolean wideNumber;
    private final KeyMaker keys;
    private final BucketHash hash;
    private final int firstColumn;

    private long lastPrefix = Long.MIN_VALUE;
    private byte[] lastRest = {};

    KeyCheck(TableRead read, String file, int bucket) {
        this.read = read;
        this.file = file;
        this.bucket = bucket;
        this.buckets = read.table().buckets();
        this.sorted = read.table().isSortedBy(read.order());
        this.wideNumber = read.table().typeOf(read.order().get(0)).is(LogicalTypeRoot.BIGINT);
        this.keys = new KeyMaker(read.type(), read.order());
        this.hash = new BucketHash(read.type(), read.table().bucketColumns());
        this.firstColumn = read.columns().indexOf(read.order().get(0));
    }

    void fill(BatchRow batch, int count, long[] prefixes, byte[][] rests) throws IOException {
        keys.fill(batch, count, prefixes, rests);
        if (keys.isNumber()) {
            checkNumbers(batch.column(firstColumn).nulls(), prefixes, count);
        } else {
            for (int at = 0; at < count; at++) {
                if (at == 0 || rests[at] != rests[at - 1]) {
                    batch.moveTo(at);
                    checkBucket(hash.hash(batch));
                }
            }
        }
        if (sorted) {
            checkOrder(prefixes, rests, count);
        }
    }

    private void checkNumbers(boolean[] nulls, long[] values, int count) throws IOException {
        for (int at = 0; at < count; at++) {
            checkBucket(
                    nulls[at]
                            ? BucketHash.SEED
                            : wideNumber
                                    ? BucketHash.ofLong(values[at], BucketHash.SEED)
                                    : BucketHash.ofInt((int) values[at], BucketHash.SEED));
        }
    }

    private void checkBucket(int keyHash) throws IOException {
        // Math.floorMod branches on the sign, which is random here.
        int remainder = keyHash % buckets;
        int belongs = remainder + ((remainder >> 31) & buckets);
        if (belongs != bucket) {
            throw KeySample.misplaced(read.table(), file, belongs);
        }
    }

    private void checkOrder(long[] prefixes, byte[][] rests, int count) throws IOException {
        long prefix = lastPrefix;
        byte[] rest = lastRest;
        for (int at = 0; at < count; at++) {
            if (prefixes[at] < prefix
                    || (rests[at] != rest
                            && KeyedRows.compare(prefix, rest, prefixes[at], rests[at]) > 0)) {
                throw new IOException(
                        file
                                + ": the file is not sorted by "
                                + read.order()
                                + ". If the table was written without sortBy, declare 'sort-columns' = '': the reader then sorts each bucket itself, and still saves the shuffle");
            }
            prefix = prefixes[at];
            rest = rests[at];
        }
        lastPrefix = prefix;
        lastRest = rest;
    }
}
