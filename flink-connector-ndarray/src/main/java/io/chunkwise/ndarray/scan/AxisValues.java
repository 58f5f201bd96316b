package io.chunkwise.ndarray.scan;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Longitudes;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.Origin;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import java.io.IOException;
import java.util.stream.DoubleStream;

/** Reads a coordinate for the planner. */
@Internal
public final class AxisValues {
    private static final long LONGEST = 1 << 22;

    private AxisValues() {}

    /**
     * Whether the column is a coordinate of numbers along at most one dimension, of a modest
     * length.
     */
    public static boolean canRead(Column column) {
        return Selector.canPrune(column)
                && !(column.origin() instanceof Origin.Constant)
                && column.type()
                        .isAnyOf(
                                LogicalTypeFamily.INTEGER_NUMERIC,
                                LogicalTypeFamily.APPROXIMATE_NUMERIC)
                && Box.whole(column.dimensions()).size() <= LONGEST;
    }

    public static boolean areLongitudes(Grid grid, Column column) {
        return column.origin() instanceof Origin.Stored stored
                && Longitudes.isLongitude(stored.field(), grid.dataset());
    }

    /** The column's finite values in ascending order, as its rows show them. */
    public static double[] sorted(Storage storage, Grid grid, Column column) throws IOException {
        DoubleStream.Builder all = DoubleStream.builder();
        boolean integers = column.type().is(LogicalTypeFamily.INTEGER_NUMERIC);
        boolean narrow = column.type().is(LogicalTypeRoot.FLOAT);
        new AxisReader(storage, grid, column)
                .forEach(
                        IndexRanges.of(0, Box.whole(column.dimensions()).size()),
                        (index, values, at) -> {
                            if (!values.nulls[at]) {
                                double value =
                                        integers ? (double) values.longs[at] : values.doubles[at];
                                all.add(narrow ? (float) value : value);
                            }
                        });
        return all.build().filter(Double::isFinite).sorted().toArray();
    }
}
