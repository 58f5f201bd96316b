package io.chunkwise.ndarray.scan;

import io.chunkwise.core.filter.Order;
import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.filter.Condition;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Selection;
import io.chunkwise.ndarray.model.MonotonicCoordinate;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.Origin;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import org.jspecify.annotations.Nullable;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

import static java.util.Objects.requireNonNull;

/** Evaluates comparisons on the coordinates of a rotated raster, which have two dimensions. */
@Internal
public final class MonotonicConditions {

    private MonotonicConditions() {}

    /** Whether {@link #select} can rule out cells by this column. */
    public static boolean canPrune(Column column) {
        return coordinateOf(column) != null;
    }

    static Selection select(Grid grid, Column column, Condition.Comparison comparison) {
        MonotonicCoordinate coordinate = requireNonNull(coordinateOf(column));
        List<Integer> axes = column.dimensions().stream().map(grid.dimensions()::indexOf).toList();
        return new Selection.BoxTest(
                box -> {
                    Values corner = new Values(1);
                    Set<Order> orders = new HashSet<>();
                    for (long row : ends(box.axis(axes.get(0)))) {
                        for (long cell : ends(box.axis(axes.get(1)))) {
                            corner.doubles[0] = coordinate.valueAt(new long[] {row, cell});
                            orders.add(
                                    Double.isFinite(corner.doubles[0])
                                            ? comparison.literal().orderOf(corner, 0, column.type())
                                            : Order.UNSURE);
                        }
                    }
                    return orders.size() > 1 || comparison.accepts(orders.iterator().next());
                });
    }

    private static long[] ends(IndexRanges indexes) {
        return new long[] {indexes.first(), indexes.end() - 1};
    }

    private static @Nullable MonotonicCoordinate coordinateOf(Column column) {
        return column.type().is(LogicalTypeRoot.DOUBLE)
                        && column.dimensions().size() == 2
                        && column.origin() instanceof Origin.Stored stored
                        && stored.field().variable().chunks()
                                instanceof MonotonicCoordinate coordinate
                ? coordinate
                : null;
    }
}
