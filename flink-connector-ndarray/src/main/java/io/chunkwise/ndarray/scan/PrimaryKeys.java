package io.chunkwise.ndarray.scan;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.Origin;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Checks a declared primary key against the data. Flink drops aggregates and joins on the strength
 * of a key, so a key that is not unique must be refused.
 */
@Internal
public final class PrimaryKeys {

    private PrimaryKeys() {}

    /** Requires, for each dimension, a key column whose values along it are all different. */
    public static void check(Storage storage, Grid grid, List<String> key) throws IOException {
        for (Dimension dimension : grid.dimensions()) {
            boolean identified = false;
            for (String name : key) {
                Column column = grid.column(name);
                identified =
                        identified
                                || (column.dimensions().equals(List.of(dimension))
                                        && identifiesIndex(storage, grid, column));
            }
            if (!identified) {
                throw grid.invalid(
                        "the primary key "
                                + key
                                + " does not identify a row: it needs a coordinate of '"
                                + dimension.name()
                                + "' whose values are all different");
            }
        }
    }

    /** Whether a column is a coordinate along one dimension whose values all differ. */
    static boolean identifiesIndex(Storage storage, Grid grid, Column column) throws IOException {
        if (!Selector.canPrune(column) || column.dimensions().size() != 1) {
            return false;
        }
        if (column.origin() instanceof Origin.Index) {
            return true;
        }
        LogicalType type = column.type();
        boolean primitive =
                type.is(LogicalTypeFamily.INTEGER_NUMERIC)
                        || type.isAnyOf(LogicalTypeRoot.DATE, LogicalTypeRoot.BOOLEAN);
        Set<@Nullable Object> seen = new HashSet<>();
        new AxisReader(storage, grid, column)
                .forEach(
                        IndexRanges.of(0, column.dimensions().get(0).length()),
                        (index, values, at) -> {
                            if (values.nulls[at]) {
                                seen.add(null);
                            } else if (type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
                                // Adding 0 makes -0.0 equal to 0.0, as it is in SQL.
                                seen.add(values.doubles[at] + 0.0);
                            } else {
                                seen.add(primitive ? values.longs[at] : values.objects[at]);
                            }
                        });
        return seen.size() == column.dimensions().get(0).length();
    }
}
