package io.chunkwise.ndarray.batch;

import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.step.Pipeline;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Pushes one dataset's blocks into a pipeline, batch by batch. Used by one thread. */
@Internal
public final class BlockFeed {
    private final BatchCursor cursor;
    private final Axes axes;
    private final List<StoredColumn> storedColumns = new ArrayList<>();
    private final Pipeline.Inlet inlet;
    private @Nullable Block currentBlock;
    private long blockCells;

    /**
     * Each pushed block must hold a region for each placement, followed by the regions of each
     * alignment's dataset.
     *
     * @param columns the dataset's columns, by their numbers in the plan
     */
    public BlockFeed(
            Grid grid,
            Map<Integer, Column> columns,
            List<Placement> placements,
            List<Alignment> alignments,
            Pipeline pipeline) {
        int rank = grid.dimensions().size();
        boolean aggregates = pipeline.plan().result() instanceof Result.Partials;
        this.cursor =
                new BatchCursor(
                        rank,
                        !pipeline.plan().joins().isEmpty()
                                || (aggregates
                                        && (!alignments.isEmpty() || hasMap(grid, columns))));
        this.axes = cursor.axes(IntStream.range(0, rank));
        Map<Integer, BatchColumn> inputs = new HashMap<>();
        List<IndexMap> identity =
                IntStream.range(0, rank).mapToObj(axis -> new IndexMap(axis, null)).toList();
        columns.forEach(
                (number, column) -> inputs.put(number, add(grid, column, identity, placements, 0)));
        int firstRegion = placements.size();
        for (Alignment alignment : alignments) {
            ScanPlan alignedPlan = alignment.dataset().plan();
            int number = alignment.dataset().table().firstColumn();
            for (Column column : alignedPlan.produced()) {
                inputs.put(
                        number++,
                        add(
                                alignedPlan.grid(),
                                column,
                                alignment.maps(),
                                alignedPlan.placements(),
                                firstRegion));
            }
            inputs.put(number, alignment.matchColumn(cursor));
            firstRegion += alignedPlan.placements().size();
        }
        this.inlet = pipeline.connect(axes, inputs);
    }

    /**
     * Whether a column varies, but not along the first axis. Otherwise nothing is gained by leaving
     * the order in which the cells lie in memory.
     */
    private static boolean hasMap(Grid grid, Map<Integer, Column> columns) {
        return columns.values().stream()
                .map(Column::dimensions)
                .anyMatch(own -> !own.isEmpty() && !own.contains(grid.dimensions().get(0)));
    }

    /** Maps each of the given places in the list to its column. */
    public static Map<Integer, Column> numbered(List<Column> columns, IntStream places) {
        return places.distinct().boxed().collect(Collectors.toMap(place -> place, columns::get));
    }

    private StoredColumn add(
            Grid grid,
            Column column,
            List<IndexMap> maps,
            List<Placement> placements,
            int firstRegion) {
        int region =
                column.placement(grid.dimensions())
                        .map(placement -> firstRegion + placements.indexOf(placement))
                        .orElse(-1);
        StoredColumn added = new StoredColumn(grid, column, maps, region, cursor);
        storedColumns.add(added);
        return added;
    }

    /**
     * Pushes the batch that follows the first {@code done} cells of a block, and returns its number
     * of cells, which is 0 only at the block's end.
     */
    @SuppressWarnings("ReferenceEquality") // Whether this very memory is viewed already.
    public int push(Block block, long done, Consumer<RowData> output) throws IOException {
        if (block != currentBlock) {
            blockCells = block.box().size();
            if (done >= blockCells) {
                return 0;
            }
            view(block);
            cursor.start(block.box());
            for (long skipped = 0; skipped < done; cursor.advance()) {
                skipped += axes.size();
            }
        }
        int cells = axes.size();
        try {
            inlet.push(output);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        if (done + cells < blockCells) {
            cursor.advance();
        } else {
            view(null);
        }
        return cells;
    }

    private void view(@Nullable Block block) {
        currentBlock = block;
        storedColumns.forEach(column -> column.view(block));
    }
}
