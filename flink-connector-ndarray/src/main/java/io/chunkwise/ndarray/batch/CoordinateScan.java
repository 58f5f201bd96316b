package io.chunkwise.ndarray.batch;

import io.chunkwise.core.io.Storage;
import io.chunkwise.expression.plan.BatchPlan;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.step.Pipeline;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.grid.BlockLoader;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Runs a plan on some of a dataset's coordinates alone, to learn which blocks a scan needs. */
@Internal
public final class CoordinateScan implements AutoCloseable {
    private static final long CACHE_BYTES = 1 << 20;
    private static final int KEYS_PER_READ = 1 << 16;

    private final BlockLoader loader;
    private final Pipeline pipeline;
    private final BlockFeed feed;

    CoordinateScan(Storage storage, Grid grid, Map<Integer, Column> columns, Pipeline pipeline) {
        List<Placement> placements =
                columns.values().stream()
                        .flatMap(column -> column.placement(grid.dimensions()).stream())
                        .distinct()
                        .toList();
        int[] oneCell = grid.dimensions().stream().mapToInt(dimension -> 1).toArray();
        this.loader =
                new BlockLoader(
                        storage,
                        grid.dimensions(),
                        placements,
                        oneCell,
                        CACHE_BYTES,
                        new LongAdder());
        this.pipeline = pipeline;
        this.feed = new BlockFeed(grid, columns, placements, List.of(), pipeline);
    }

    /**
     * The values of some join keys for each index along their one dimension, or a single value if
     * the keys have no dimension. Two values are equal if their cells match, and a value is null
     * where any key is NULL.
     */
    public static @Nullable Object[] keys(
            Storage storage,
            Grid grid,
            List<Column> columns,
            List<Expression> keys,
            ClassLoader classes)
            throws IOException {
        List<Dimension> dimensions = Analysis.dimensionsOf(keys, columns);
        if (dimensions.size() > 1) {
            throw grid.invalid(
                    "a key of the join has the dimensions "
                            + dimensions
                            + " here, but at most one in the other datasets");
        }
        @Nullable Object[] values = new Object[Math.toIntExact(Box.whole(dimensions).size())];
        List<Function<RowData, Object>> getters =
                IntStream.range(0, keys.size())
                        .mapToObj(field -> getter(keys.get(field).type(), field))
                        .toList();
        int[] next = {0};
        Consumer<RowData> collector =
                row -> {
                    boolean complete = IntStream.range(0, keys.size()).noneMatch(row::isNullAt);
                    values[next[0]++] =
                            !complete
                                    ? null
                                    : keys.size() == 1
                                            ? getters.get(0).apply(row)
                                            : getters.stream()
                                                    .map(getter -> getter.apply(row))
                                                    .toList();
                };
        Box whole = Box.whole(grid.dimensions());
        try (CoordinateScan scan =
                new CoordinateScan(
                        storage,
                        grid,
                        BlockFeed.numbered(
                                columns, keys.stream().flatMapToInt(Expression::columns)),
                        new Pipeline(
                                new BatchPlan(List.of(), new Result.Rows(keys)),
                                List.of(),
                                classes))) {
            while (next[0] < values.length) {
                IndexRanges part =
                        IndexRanges.of(next[0], Math.min(values.length, next[0] + KEYS_PER_READ));
                scan.run(
                        whole.map(
                                axis ->
                                        dimensions.contains(grid.dimensions().get(axis))
                                                ? part
                                                : IndexRanges.of(0, 1)),
                        collector);
            }
        }
        return values;
    }

    /**
     * Reads every integer as a Long and every float as a Double, since a plan leaves out the casts
     * that only widen a number. Adding 0.0 turns -0.0 into 0.0.
     */
    private static Function<RowData, Object> getter(LogicalType type, int field) {
        return switch (Vector.Kind.of(type)) {
            case LONGS -> row -> row.getLong(field);
            case DOUBLES -> row -> row.getDouble(field) + 0.0;
            case OBJECTS -> RowData.createFieldGetter(type, field)::getFieldOrNull;
        };
    }

    void run(Box box, Consumer<RowData> output) throws IOException {
        try (Block block = loader.piece(box, /* remote= */ false).load()) {
            for (long done = 0; done < box.size(); ) {
                done += feed.push(block, done, output);
            }
        }
    }

    @Override
    public void close() {
        pipeline.close();
    }
}
