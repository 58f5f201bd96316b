package io.chunkwise.ndarray.scan;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.grid.BlockShapes;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.Selection;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.MetadataColumns;
import io.chunkwise.ndarray.schema.Origin;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * One dataset's scan as a numbered series of blocks. Blocks are computed from their numbers, so
 * planning takes no longer for more chunks, and every process arrives at the same plan.
 */
@Internal
public final class ScanPlan {

    private final Grid grid;
    private final List<Column> produced;
    private final List<Placement> placements;
    private final Selection selection;
    private final Box extent;
    private final @Nullable Box selected;
    private final Tiling tiling;
    private final int[] blockShape;
    private final Box blocks;
    private final long limit;

    /** Plans all of the dataset as it is now. */
    public static ScanPlan of(Storage storage, Grid grid, ScanSpec spec) throws IOException {
        return new ScanPlan(storage, grid, spec, null);
    }

    /** Plans the same blocks as the plan that the tiling came from, or fails. */
    public static ScanPlan resume(Storage storage, Grid grid, ScanSpec spec, Tiling tiling)
            throws IOException {
        boolean fits =
                tiling.axes().size() == grid.dimensions().size()
                        && IntStream.range(0, tiling.axes().size())
                                .allMatch(
                                        axis ->
                                                tiling.axes().get(axis).end()
                                                        <= grid.dimensions().get(axis).length());
        ScanPlan plan = fits ? new ScanPlan(storage, grid, spec, tiling) : null;
        if (plan == null || !plan.tiling.equals(tiling)) {
            throw new IOException(
                    grid.dataset().path()
                            + ": the scan cannot go on, because the dimensions, the coordinates or the filter have changed since it began.");
        }
        return plan;
    }

    private ScanPlan(Storage storage, Grid grid, ScanSpec spec, @Nullable Tiling earlier)
            throws IOException {
        this.grid = grid;
        this.limit = spec.limit();
        this.produced =
                Stream.concat(
                                spec.projection().stream().map(grid::column),
                                spec.metadata().stream()
                                        .map(key -> MetadataColumns.bind(key, grid.dataset())))
                        .toList();
        this.placements =
                produced.stream()
                        .flatMap(column -> column.placement(grid.dimensions()).stream())
                        .distinct()
                        .toList();
        this.blockShape =
                earlier == null
                        ? BlockShapes.choose(grid.dimensions(), placements)
                        : earlier.blockShape();
        List<Tiling.Axis> axes =
                earlier != null
                        ? earlier.axes()
                        : IntStream.range(0, blockShape.length)
                                .mapToObj(
                                        axis ->
                                                new Tiling.Axis(
                                                        0,
                                                        grid.dimensions().get(axis).length(),
                                                        blockShape[axis]))
                                .toList();
        this.extent =
                new Box(
                        axes.stream()
                                .map(axis -> IndexRanges.of(axis.start(), axis.end()))
                                .toList());
        this.selection = new Selector(storage, grid).select(spec.condition());
        this.selected = selection.narrow(extent);
        this.blocks =
                selected == null
                        ? new Box(List.of(IndexRanges.of(0, 0)))
                        : selected.tiles(blockShape);
        List<String> names = grid.dimensions().stream().map(Dimension::name).toList();
        this.tiling =
                new Tiling(
                        axes, Objects.hash(names, selected == null ? List.of() : selected.axes()));
    }

    /** Fails if a column that rows hold cannot be decoded. Others do not matter. */
    public void requireReadable() throws IOException {
        for (Column column : produced) {
            if (column.origin() instanceof Origin.Stored stored) {
                Optional<String> refusal = stored.field().refusal(grid.dataset().path());
                if (refusal.isPresent()) {
                    throw new IOException(refusal.get());
                }
            }
        }
    }

    public Grid grid() {
        return grid;
    }

    /** The columns of an emitted row. */
    public List<Column> produced() {
        return produced;
    }

    /** The variables that are read. */
    public List<Placement> placements() {
        return placements;
    }

    public Tiling tiling() {
        return tiling;
    }

    /** All cells, before any filter. */
    public Box extent() {
        return extent;
    }

    /** A box around the cells that the filter may accept, if there are any. */
    public Optional<Box> selected() {
        return Optional.ofNullable(selected);
    }

    /** An upper bound on the rows, which is exact without a filter. */
    public long rowCount() {
        return Math.min(limit, selected == null ? 0 : selected.size());
    }

    /** How many blocks there are to read; with a limit, only those that it needs. */
    public long blockCount() {
        if (selected == null || limit >= selected.size()) {
            return blocks.size();
        }
        long count = 0;
        for (long rows = 0; rows < limit && count < blocks.size(); count++) {
            rows += cells(count).map(Box::size).orElse(0L);
        }
        return count;
    }

    /** A block's cells, before an OR across dimensions is applied. */
    public Box bounds(long block) {
        return requireNonNull(selected).within(blocks.get(block), blockShape);
    }

    /** The cells to emit from a block, if there are any. */
    public Optional<Box> cells(long block) {
        return Optional.ofNullable(selection.narrow(bounds(block)));
    }
}
