package io.chunkwise.ndarray.batch;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.LruCache;
import io.chunkwise.expression.plan.BatchPlan;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.plan.Step;
import io.chunkwise.expression.step.Pipeline;
import io.chunkwise.expression.step.SmallTable;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.Origin;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.BigIntType;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Narrows blocks to the cells that may match the plan's small tables, before anything but their
 * coordinates is read. It runs the joins with only those keys and conditions that need nothing but
 * coordinates and the small tables.
 */
@Internal
public final class JoinPruning implements AutoCloseable {
    private static final int MOST_REMEMBERED = 1024;

    /** The grid's dimensions on which the matching depends. */
    private final List<Integer> axes;

    private final CoordinateScan scan;

    /** Blocks that differ only along other dimensions, such as time, have the same answer. */
    private final LruCache<Box, Box> narrowedBoxes = new LruCache<>(MOST_REMEMBERED);

    public JoinPruning(
            Storage storage,
            ScanPlan plan,
            List<Step.Join> joins,
            List<SmallTable> tables,
            ClassLoader classes) {
        Grid grid = plan.grid();
        List<Column> scanColumns = plan.produced();
        List<Step> steps = new ArrayList<>();
        List<SmallTable> usedTables = new ArrayList<>();
        List<Expression> expressions = new ArrayList<>();
        for (int i = 0; i < joins.size(); i++) {
            Step.Join join = joins.get(i);
            Predicate<Expression> isOfCoordinates =
                    expression ->
                            expression
                                    .columns()
                                    .allMatch(
                                            column ->
                                                    join.isTableColumn(column)
                                                            || (column < scanColumns.size()
                                                                    && scanColumns
                                                                            .get(column)
                                                                            .origin()
                                                                            .isCoordinate()));
            List<Expression> keys = join.keys().stream().map(Step.JoinKey::value).toList();
            // The table's index is on all of its keys, so it cannot be searched by only some of
            // them.
            if ((join.kind() == Step.JoinKind.INNER || join.kind() == Step.JoinKind.SEMI)
                    && keys.stream().allMatch(isOfCoordinates)) {
                List<Expression> conditions =
                        join.conditions().stream().filter(isOfCoordinates).toList();
                steps.add(
                        new Step.Join(
                                Step.JoinKind.SEMI,
                                join.table(),
                                join.firstColumn(),
                                join.keys(),
                                conditions));
                usedTables.add(tables.get(i));
                expressions.addAll(keys);
                expressions.addAll(conditions);
            }
        }
        this.axes =
                Analysis.dimensionsOf(expressions, scanColumns).stream()
                        .map(grid.dimensions()::indexOf)
                        .toList();
        Map<Integer, Column> columns =
                new HashMap<>(
                        BlockFeed.numbered(
                                scanColumns,
                                expressions.stream()
                                        .flatMapToInt(Expression::columns)
                                        .filter(column -> column < scanColumns.size())));
        List<Expression> indexes = new ArrayList<>();
        for (int axis : axes) {
            // No column of the plan has a negative number.
            Dimension dimension = grid.dimensions().get(axis);
            columns.put(
                    -1 - axis,
                    new Column(dimension.name(), new BigIntType(), new Origin.Index(dimension)));
            indexes.add(new Expression.Reference(-1 - axis, new BigIntType()));
        }
        this.scan =
                new CoordinateScan(
                        storage,
                        grid,
                        columns,
                        new Pipeline(
                                new BatchPlan(steps, new Result.Rows(indexes)),
                                usedTables,
                                classes));
    }

    /**
     * A box within the given one that holds all its cells that may match, or nothing if no cell can
     * match.
     */
    public Optional<Box> narrow(Box box) throws IOException {
        Box projection =
                box.map(axis -> axes.contains(axis) ? box.axis(axis) : IndexRanges.of(0, 1));
        Box kept = narrowedBoxes.get(projection, () -> match(projection));
        return kept.size() == 0
                ? Optional.empty()
                : Optional.of(
                        box.map(axis -> axes.contains(axis) ? kept.axis(axis) : box.axis(axis)));
    }

    private Box match(Box projection) throws IOException {
        BitSet[] matched = axes.stream().map(axis -> new BitSet()).toArray(BitSet[]::new);
        boolean[] any = {false};
        try {
            scan.run(
                    projection,
                    row -> {
                        any[0] = true;
                        for (int i = 0; i < matched.length; i++) {
                            matched[i].set(
                                    (int) (row.getLong(i) - projection.axis(axes.get(i)).first()));
                        }
                    });
        } catch (RuntimeException e) {
            // A condition has failed, perhaps on a cell that a filter rejects. Keep the whole box,
            // and let the scan report a real failure.
            return projection;
        }
        if (!any[0]) {
            return new Box(List.of(IndexRanges.of(0, 0)));
        }
        return projection.map(
                axis ->
                        axes.contains(axis)
                                ? IndexRanges.of(
                                        matched[axes.indexOf(axis)].stream()
                                                .mapToLong(
                                                        bit -> bit + projection.axis(axis).first()))
                                : projection.axis(axis));
    }

    @Override
    public void close() {
        scan.close();
    }
}
