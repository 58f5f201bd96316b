package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.key.BucketHash;
import io.chunkwise.bucket.parquet.BatchReader;
import io.chunkwise.bucket.parquet.FileColumns;
import io.chunkwise.bucket.parquet.ParquetFile;
import io.chunkwise.expression.vector.VectorRow;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;

/**
 * Tests a declared bucketing on the first rows of some files. Spark does not store the bucketing
 * with the files, and a query that skips buckets would never meet the rows that prove it wrong.
 */
@Internal
public final class KeySample {

    /**
     * A key passes a wrong declaration with a chance of at most a half, so this many leave no real
     * doubt.
     */
    private static final int ENOUGH_KEYS = 48;

    private static final int WINDOW = 64 << 10;

    private KeySample() {}

    /** Tests the files of each job until enough keys have passed or the job has no more files. */
    public static void checkEachJob(BucketTable table, List<BucketFile> files) throws IOException {
        for (List<BucketFile> ofJob :
                files.stream()
                        .collect(
                                Collectors.groupingBy(
                                        BucketFile::job, LinkedHashMap::new, Collectors.toList()))
                        .values()) {
            check(table, ofJob);
        }
    }

    public static void check(BucketTable table, List<BucketFile> files) throws IOException {
        RowType key = table.select(table.bucketColumns());
        BucketHash hash = new BucketHash(key, table.bucketColumns());
        Set<Integer> passed = new HashSet<>();
        TableFolder folder = new TableFolder(table.path());
        for (BucketFile file : files) {
            try (ParquetFile parquet = folder.open(file, new LongAdder())) {
                BatchReader reader =
                        new BatchReader(
                                new FileColumns(parquet, key, table.bucketColumns()),
                                parquet.rowGroups(),
                                WINDOW);
                VectorRow row = reader.rows();
                int bucket = file.bucket();
                for (int count = reader.next(); count > 0; count = reader.next()) {
                    for (int at = 0; at < count; at++) {
                        row.at(at);
                        if (hash.bucket(row, table.buckets()) != bucket) {
                            throw misplaced(
                                    table, parquet.name(), hash.bucket(row, table.buckets()));
                        }
                        passed.add(hash.hash(row));
                    }
                    if (passed.size() >= ENOUGH_KEYS) {
                        return;
                    }
                }
            }
        }
    }

    /** The error for a row in the wrong file. */
    public static IOException misplaced(BucketTable table, String file, int bucket) {
        return new IOException(
                file
                        + ": the file has a row that belongs in bucket "
                        + bucket
                        + ", so the declared bucket count ("
                        + table.buckets()
                        + ") or bucket key "
                        + table.bucketColumns()
                        + " is not the one that it was written with");
    }
}
