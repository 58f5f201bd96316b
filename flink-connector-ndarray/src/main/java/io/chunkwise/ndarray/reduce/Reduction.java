package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.Origin;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * An aggregation that readers begin and Flink completes. A partial row holds the keys, and then for
 * each measure its count, its sum if it has one, and its minimum and maximum if it has those.
 */
@Internal
public record Reduction(CellFilter filter, List<Formula> keys, List<Measure> measures)
        implements Serializable {

    /**
     * The non-null values of a column among the cells that a further filter accepts.
     *
     * @param column null to count the cells
     * @param floating whether sums and extremes are doubles, rather than longs
     */
    public record Measure(
            @Nullable String column,
            CellFilter filter,
            boolean floating,
            boolean sum,
            boolean extremes)
            implements Serializable {

        /** The fields that it takes in a partial row. */
        public int width() {
            return 1 + (sum ? 1 : 0) + (extremes ? 2 : 0);
        }
    }

    public RowType partialType() {
        List<LogicalType> types = new ArrayList<>();
        keys.forEach(key -> types.add(key.type()));
        for (Measure measure : measures) {
            types.add(DataTypes.BIGINT().notNull().getLogicalType());
            types.addAll(
                    Collections.nCopies(
                            measure.width() - 1,
                            (measure.floating() ? DataTypes.DOUBLE() : DataTypes.BIGINT())
                                    .getLogicalType()));
        }
        return RowType.of(false, types.toArray(LogicalType[]::new));
    }

    /**
     * The grid's dimensions from the slowest to the fastest in a scan, so that the blocks of a
     * group follow each other: those whose every index is a group, then other keyed ones, then the
     * rest.
     */
    public int[] blockOrder(Grid grid) {
        int[] ranks = new int[grid.dimensions().size()];
        for (Formula key : keys) {
            for (String name : key.columns()) {
                Column column = grid.column(name);
                boolean distinct =
                        key.code() == null
                                && !(column.origin() instanceof Origin.Stored stored
                                        && stored.part() != null);
                for (Dimension dimension : column.dimensions()) {
                    int axis = grid.dimensions().indexOf(dimension);
                    ranks[axis] = Math.max(ranks[axis], distinct ? 2 : 1);
                }
            }
        }
        return IntStream.range(0, ranks.length)
                .boxed()
                .sorted(Comparator.comparing(axis -> -ranks[axis]))
                .mapToInt(axis -> axis)
                .toArray();
    }
}
