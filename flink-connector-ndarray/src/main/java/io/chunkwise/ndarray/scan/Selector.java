package io.chunkwise.ndarray.scan;

import io.chunkwise.core.filter.Order;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.filter.Condition;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Selection;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.Origin;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Evaluates a condition on a grid's coordinates. */
@Internal
public final class Selector {

    /** Reading a longer coordinate ahead of the scan could cost more than it saves. */
    static final long LONGEST_AXIS = 1 << 26;

    /** Past this many ranges the rest of the axis is taken whole. */
    private static final int MOST_RANGES = 1 << 18;

    private final Storage storage;
    private final Grid grid;

    private final Box extent;

    /**
     * @param extent the box outside which no coordinate is read
     */
    Selector(Storage storage, Grid grid, Box extent) {
        this.extent = extent;
        this.storage = storage;
        this.grid = grid;
    }

    /** Whether a condition on the column can rule out chunks. */
    public static boolean canPrune(Column column) {
        return (column.origin().isCoordinate() || column.dimensions().isEmpty())
                && !column.isArray()
                && column.dimensions().size() <= 1
                && (column.origin() instanceof Origin.Index
                        || Box.whole(column.dimensions()).size() <= LONGEST_AXIS);
    }

    Selection select(Condition condition) throws IOException {
        Set<String> names = new HashSet<>();
        collectColumns(condition, names);
        if (names.size() == 1) {
            Column column = grid.find(names.iterator().next());
            if (column != null && MonotonicConditions.canPrune(column)) {
                if (condition instanceof Condition.Comparison comparison) {
                    return MonotonicConditions.select(grid, column, comparison);
                }
            } else if (column == null || !canPrune(column)) {
                return Selection.EVERYTHING;
            } else if (!(column.origin() instanceof Origin.Index)) {
                return toSelection(column, scan(column, condition));
            } else if (condition instanceof Condition.Comparison comparison) {
                return toSelection(column, search(column, comparison));
            }
        }
        List<Selection> parts = new ArrayList<>();
        for (Condition part : parts(condition)) {
            parts.add(select(part));
        }
        return condition instanceof Condition.Or
                ? new Selection.Any(parts)
                : new Selection.All(parts);
    }

    private Selection toSelection(Column column, IndexRanges indexes) {
        if (indexes.isEmpty() || column.dimensions().isEmpty()) {
            return indexes.isEmpty() ? Selection.NOTHING : Selection.EVERYTHING;
        }
        return new Selection.AxisIndexes(
                grid.dimensions().indexOf(column.dimensions().get(0)), indexes);
    }

    /** Tests every value of a coordinate in one pass, so the values need not be sorted. */
    private IndexRanges scan(Column column, Condition condition) throws IOException {
        long length = Box.whole(column.dimensions()).size();
        IndexRanges scanned =
                column.dimensions().isEmpty()
                        ? IndexRanges.of(0, 1)
                        : extent.axis(grid.dimensions().indexOf(column.dimensions().get(0)));
        IndexRanges.Builder matches = new IndexRanges.Builder();
        new AxisReader(storage, grid, column)
                .forEach(
                        scanned,
                        (index, values, at) -> {
                            if (holds(condition, values, at, column.type())) {
                                matches.add(
                                        index,
                                        matches.rangeCount() < MOST_RANGES ? index + 1 : length);
                            }
                        });
        return matches.build();
    }

    /**
     * Finds the matches in a column of indexes. Indexes ascend, so two binary searches suffice for
     * a dimension of any length.
     */
    private IndexRanges search(Column column, Condition.Comparison comparison) throws IOException {
        AxisReader axis = new AxisReader(storage, grid, column);
        long length = column.dimensions().get(0).length();
        long tied = firstNotIn(Set.of(Order.BELOW), axis, comparison, column, length);
        long above =
                firstNotIn(
                        Set.of(Order.BELOW, Order.EQUAL, Order.UNSURE),
                        axis,
                        comparison,
                        column,
                        length);
        boolean keepTied =
                above - tied == 1
                        ? holds(comparison, axis.index(tied), 0, column.type())
                        : !comparison.accepted().equals(Set.of(Order.NULL));
        return new IndexRanges.Builder()
                .add(0, comparison.accepts(Order.BELOW) ? tied : 0)
                .add(tied, keepTied ? above : tied)
                .add(above, comparison.accepts(Order.ABOVE) ? length : above)
                .build();
    }

    private static long firstNotIn(
            Set<Order> orders,
            AxisReader axis,
            Condition.Comparison comparison,
            Column column,
            long length)
            throws IOException {
        long low = 0;
        for (long high = length; low < high; ) {
            long middle = (low + high) >>> 1;
            if (orders.contains(
                    comparison.literal().orderOf(axis.index(middle), 0, column.type()))) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private static boolean holds(Condition condition, Values values, int at, LogicalType type) {
        if (condition instanceof Condition.Comparison comparison) {
            return comparison.accepts(
                    values.nulls[at] ? Order.NULL : comparison.literal().orderOf(values, at, type));
        }
        boolean decisive = condition instanceof Condition.Or;
        for (Condition part : parts(condition)) {
            if (holds(part, values, at, type) == decisive) {
                return decisive;
            }
        }
        return !decisive;
    }

    private static void collectColumns(Condition condition, Set<String> names) {
        if (condition instanceof Condition.Comparison comparison) {
            names.add(comparison.column());
        } else {
            parts(condition).forEach(part -> collectColumns(part, names));
        }
    }

    private static List<Condition> parts(Condition condition) {
        return condition instanceof Condition.Or or
                ? or.parts()
                : ((Condition.And) condition).parts();
    }
}
