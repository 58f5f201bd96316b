package io.chunkwise.bucket.planner;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.scan.ScanStep;
import io.chunkwise.bucket.table.BucketTableSource;
import io.chunkwise.planner.rules.DeclinedException;

import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/**
 * A part of a query that can run in the reader.
 *
 * @param keyTable a table whose bucket key has the same types as this part's key
 * @param sources the bucketed tables that it reads
 * @param usesKey whether any of its steps needs the rows of a bucket in key order
 * @param rows about how many rows it has for all keys. The number serves only to choose the
 *     streamed side of a join.
 * @param step makes the steps, and generates their code
 */
record KeyedPlan(
        BucketTable keyTable,
        List<BucketTableSource> sources,
        KeyColumns key,
        boolean usesKey,
        double rows,
        Function<StepDemands, ScanStep> step) {

    /** A plan of the same tables, with a new step at its top. */
    KeyedPlan withStep(
            KeyColumns newKey, boolean stepUsesKey, Function<StepDemands, ScanStep> newStep) {
        return new KeyedPlan(keyTable, sources, newKey, usesKey || stepUsesKey, rows, newStep);
    }

    /** The tables of several plans, provided that bucket i of each holds the same keys. */
    static List<BucketTableSource> alignedSources(List<KeyedPlan> plans) throws DeclinedException {
        if (!plans.stream().allMatch(plan -> plan.keyTable.hasKeyLike(plans.get(0).keyTable))) {
            throw new DeclinedException(
                    "the bucket keys have different types, and so different hashes");
        }
        List<BucketTableSource> sources =
                plans.stream().flatMap(plan -> plan.sources.stream()).toList();
        List<Integer> counts =
                sources.stream().map(source -> source.read().table().buckets()).toList();
        int fewest = Collections.min(counts);
        if (counts.stream().anyMatch(count -> count % fewest != 0)) {
            throw new DeclinedException(
                    "none of the bucket counts " + counts + " divides the others");
        }
        return sources;
    }

    /** Declines unless rows with the same values in these columns have the same key. */
    void requireKeyAmong(Collection<Integer> columns, String clause) throws DeclinedException {
        if (key.exact().stream().anyMatch(part -> Collections.disjoint(part, columns))) {
            throw new DeclinedException(
                    "it does not "
                            + clause
                            + " the whole bucket key "
                            + keyTable.bucketColumns()
                            + ", or an outer join makes that NULL");
        }
    }
}
