package io.chunkwise.bucket.planner;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.scan.ScanStep;
import io.chunkwise.bucket.table.BucketTableSource;

import java.util.List;
import java.util.function.Function;

/**
 * A part of a query that can run in the reader.
 *
 * @param step makes the scan, given the table whose key order all tables follow
 * @param text what EXPLAIN shows, given the same
 */
record KeyedPlan(
        List<BucketTableSource> sources,
        KeyColumns key,
        Function<BucketTable, ScanStep> step,
        Function<BucketTable, String> text) {

    BucketTable leader() {
        return sources.get(0).read().table();
    }
}
