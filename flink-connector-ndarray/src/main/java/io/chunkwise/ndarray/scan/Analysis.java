package io.chunkwise.ndarray.scan;

import io.chunkwise.expression.plan.BatchPlan;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.Origin;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What readers compute on a scan's blocks, in place of emitting the cells as rows. The plan's first
 * columns are those that the scan reads.
 *
 * @param type the type of the rows that leave the plan
 * @param aligned the tables whose cells are read beside the scan's
 * @param wholeGroups null unless the plan is an aggregate whose results are not merged
 */
@Internal
public record Analysis(
        BatchPlan plan, RowType type, List<AlignedTable> aligned, @Nullable WholeGroups wholeGroups)
        implements Serializable {

    public Analysis(BatchPlan plan, RowType type, List<AlignedTable> aligned) {
        this(plan, type, aligned, null);
    }

    /** Whether the blocks of one stack of {@link WholeGroups} lie at one place along an axis. */
    boolean stacksDivide(int axis, Grid grid, List<Column> columns) {
        return wholeGroups != null && wholeGroups.dividesAxis(axis, grid, columns);
    }

    /**
     * The dimensions along which some expressions of a scan's columns vary. Other columns are
     * ignored.
     */
    public static List<Dimension> dimensionsOf(List<Expression> expressions, List<Column> columns) {
        return expressions.stream()
                .flatMapToInt(Expression::columns)
                .filter(column -> column < columns.size())
                .mapToObj(columns::get)
                .flatMap(column -> column.dimensions().stream())
                .distinct()
                .toList();
    }

    /**
     * The grid's dimensions from the slowest to the fastest in a scan, so that the blocks of a
     * group follow each other. First come the dimensions that divide stacks, then those of other
     * keys that are plain columns, then the dimensions of computed keys such as a month, and then
     * the rest.
     */
    int[] blockOrder(Grid grid, List<Column> columns) {
        int[] ranks = new int[grid.dimensions().size()];
        Arrays.setAll(ranks, axis -> stacksDivide(axis, grid, columns) ? 3 : 0);
        for (Expression key :
                plan.result() instanceof Result.Partials partials
                        ? partials.keys()
                        : List.<Expression>of()) {
            boolean distinct =
                    key instanceof Expression.Reference reference
                            && reference.column() < columns.size()
                            && !(columns.get(reference.column()).origin()
                                            instanceof Origin.Stored stored
                                    && stored.part() != null);
            for (Dimension dimension : dimensionsOf(List.of(key), columns)) {
                int axis = grid.dimensions().indexOf(dimension);
                ranks[axis] = Math.max(ranks[axis], distinct ? 2 : 1);
            }
        }
        return IntStream.range(0, ranks.length)
                .boxed()
                .sorted(Comparator.comparing(axis -> -ranks[axis]))
                .mapToInt(axis -> axis)
                .toArray();
    }

    /** For each of the grid's dimensions, the longest chunk that an aligned table has along it. */
    int[] alignedChunkLengths(Grid grid, List<Column> columns) {
        int[] lengths = new int[grid.dimensions().size()];
        for (AlignedTable table : aligned) {
            for (AlignedTable.Link link : table.links()) {
                for (Dimension dimension : dimensionsOf(link.scanKeys(), columns)) {
                    int axis = grid.dimensions().indexOf(dimension);
                    lengths[axis] = Math.max(lengths[axis], link.chunkLength());
                }
            }
        }
        return lengths;
    }
}
