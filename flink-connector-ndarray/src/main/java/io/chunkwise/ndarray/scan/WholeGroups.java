package io.chunkwise.ndarray.scan;

import io.chunkwise.core.io.Storage;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/**
 * A promise that one reader sees all cells of a group, so that nobody merges its results.
 *
 * <p>Some grouping keys may be coordinates whose values all differ. Blocks at different places
 * along those coordinates then share no group. The blocks at one place are a <i>stack</i>, and each
 * stack goes to one reader whole. Without such a key, the dataset is one stack.
 *
 * @param uniqueKeys the numbers of those coordinates among the scan's columns
 */
@Internal
public record WholeGroups(List<Integer> uniqueKeys) implements Serializable {

    /** Telling whether a coordinate's values differ takes a hash set of them. */
    private static final long LONGEST_KEY = 1 << 17;

    /** Finds the unique coordinates among the grouping keys of a scan. */
    public static WholeGroups of(Storage storage, ScanPlan scan, List<Expression> keys)
            throws IOException {
        List<Integer> unique = new ArrayList<>();
        for (Expression key : keys) {
            if (key instanceof Expression.Reference reference
                    && reference.column() < scan.produced().size()) {
                Column column = scan.produced().get(reference.column());
                if (column.dimensions().size() == 1
                        && column.dimensions().get(0).length() <= LONGEST_KEY
                        && PrimaryKeys.identifiesIndex(storage, scan.grid(), column)) {
                    unique.add(reference.column());
                }
            }
        }
        return new WholeGroups(List.copyOf(unique));
    }

    /** Whether stacks differ in their place along an axis of the grid. */
    public boolean dividesAxis(int axis, Grid grid, List<Column> columns) {
        return uniqueKeys.stream()
                .anyMatch(
                        key -> columns.get(key).dimensions().contains(grid.dimensions().get(axis)));
    }

    /**
     * Fails if the data has changed since the query was planned, so that the promise is broken.
     *
     * @param single whether the dataset is still the only one of its table
     */
    public void verify(Storage storage, ScanPlan scan, boolean single) throws IOException {
        boolean holds = single;
        for (int key : uniqueKeys) {
            holds &= PrimaryKeys.identifiesIndex(storage, scan.grid(), scan.produced().get(key));
        }
        if (!holds) {
            throw new IOException(
                    scan.grid().dataset().path()
                            + ": it has become part of a collection, or its coordinates have come to repeat, since the query was planned. Run the query again.");
        }
    }
}
