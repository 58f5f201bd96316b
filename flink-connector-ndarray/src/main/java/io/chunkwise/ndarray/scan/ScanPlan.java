package io.chunkwise.ndarray.scan;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.grid.BlockLoader;
import io.chunkwise.ndarray.grid.BlockShapes;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.Selection;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.Origin;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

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
    private final BlockNumbering numbering;
    private final int[] blockShape;

    /** The grid's dimensions, ordered from the slowest to the fastest as the block number rises. */
    private final int[] order;

    /** The positions of the blocks, with the dimensions in that order. */
    private final Box blocks;

    private final ScanSpec spec;

    /** Plans all of the dataset as it is now. */
    public static ScanPlan of(Storage storage, Grid grid, ScanSpec spec) throws IOException {
        return of(storage, grid, spec, Box.whole(grid.dimensions()));
    }

    /** Plans the cells of a box that has no gaps. */
    public static ScanPlan of(Storage storage, Grid grid, ScanSpec spec, Box extent)
            throws IOException {
        Grid full = grid.withMetadata(spec.metadata());
        List<Column> columns = produced(full, spec);
        Analysis analysis = spec.analysis();
        int[] shape =
                BlockShapes.choose(
                        grid.dimensions(),
                        placements(full, columns),
                        analysis == null
                                ? new int[extent.rank()]
                                : analysis.alignedChunkLengths(full, columns));
        List<BlockNumbering.Axis> axes = new ArrayList<>();
        for (IndexRanges indexes : extent.axes()) {
            axes.add(
                    new BlockNumbering.Axis(
                            indexes.isEmpty() ? 0 : indexes.first(),
                            indexes.isEmpty() ? 0 : indexes.end(),
                            shape[axes.size()]));
        }
        return of(storage, full, spec, axes);
    }

    /** Plans the same blocks as the plan that the numbering came from, or fails. */
    public static ScanPlan resume(
            Storage storage, Grid grid, ScanSpec spec, BlockNumbering numbering)
            throws IOException {
        boolean fits =
                numbering.axes().size() == grid.dimensions().size()
                        && IntStream.range(0, numbering.axes().size())
                                .allMatch(
                                        axis ->
                                                numbering.axes().get(axis).end()
                                                        <= grid.dimensions().get(axis).length());
        ScanPlan plan =
                fits
                        ? of(storage, grid.withMetadata(spec.metadata()), spec, numbering.axes())
                        : null;
        if (plan == null || !plan.numbering.equals(numbering)) {
            throw new IOException(
                    grid.dataset().path()
                            + ": the scan cannot go on, because the dimensions, the coordinates or the filter have changed since it began.");
        }
        return plan;
    }

    private static ScanPlan of(
            Storage storage, Grid grid, ScanSpec spec, List<BlockNumbering.Axis> axes)
            throws IOException {
        return new ScanPlan(
                grid,
                spec,
                axes,
                new Selector(storage, grid, extent(axes)).select(spec.condition()));
    }

    private ScanPlan(
            Grid grid, ScanSpec spec, List<BlockNumbering.Axis> axes, Selection selection) {
        this.grid = grid;
        this.spec = spec;
        this.produced = produced(grid, spec);
        this.placements = placements(grid, produced);
        this.blockShape = axes.stream().mapToInt(BlockNumbering.Axis::blockLength).toArray();
        this.extent = extent(axes);
        this.selection = selection;
        this.selected = selection.narrow(extent);
        Analysis analysis = spec.analysis();
        this.order =
                analysis == null
                        ? IntStream.range(0, axes.size()).toArray()
                        : analysis.blockOrder(grid, produced);
        Box tiles = selected == null ? null : selected.tiles(blockShape);
        this.blocks =
                tiles == null
                        ? new Box(List.of(IndexRanges.of(0, 0)))
                        : tiles.map(axis -> tiles.axis(order[axis]));
        List<String> names =
                IntStream.of(order).mapToObj(axis -> grid.dimensions().get(axis).name()).toList();
        this.numbering =
                new BlockNumbering(
                        axes, Objects.hash(names, selected == null ? List.of() : selected.axes()));
    }

    private static List<Column> produced(Grid grid, ScanSpec spec) {
        return spec.readColumns().stream().map(grid::column).toList();
    }

    private static List<Placement> placements(Grid grid, List<Column> columns) {
        return columns.stream()
                .flatMap(column -> column.placement(grid.dimensions()).stream())
                .distinct()
                .toList();
    }

    private static Box extent(List<BlockNumbering.Axis> axes) {
        return new Box(
                axes.stream().map(axis -> IndexRanges.of(axis.start(), axis.end())).toList());
    }

    /** The part of this plan between two indexes of one dimension. */
    ScanPlan restrictAxis(int axis, long start, long end) {
        List<BlockNumbering.Axis> axes = new ArrayList<>(numbering.axes());
        axes.set(axis, new BlockNumbering.Axis(start, end, blockShape[axis]));
        return new ScanPlan(grid, spec, axes, selection);
    }

    /**
     * Fails if a column that the scan reads cannot be decoded. The dataset's other variables are
     * not checked.
     */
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

    /** A loader of this plan's blocks. */
    public BlockLoader loader(Storage storage, long cacheAllowance, LongAdder chunksRead) {
        return new BlockLoader(
                storage,
                grid().dimensions(),
                placements(),
                numbering().blockShape(),
                cacheAllowance,
                chunksRead);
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

    public BlockNumbering numbering() {
        return numbering;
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
        return Math.min(spec.limit(), selected == null ? 0 : selected.size());
    }

    /** How many blocks there are to read; with a limit, only those that it needs. */
    public long blockCount() {
        if (selected == null || spec.limit() >= selected.size()) {
            return blocks.size();
        }
        long count = 0;
        for (long rows = 0; rows < spec.limit() && count < blocks.size(); count++) {
            rows += cells(count).map(Box::size).orElse(0L);
        }
        return count;
    }

    /** Null unless the scan's analysis promises them. */
    public @Nullable WholeGroups wholeGroups() {
        return spec.analysis() == null ? null : spec.analysis().wholeGroups();
    }

    /** How many consecutive blocks make a stack of {@link #wholeGroups}; 1 without those. */
    public long blocksPerStack() {
        Analysis analysis = spec.analysis();
        if (analysis == null || analysis.wholeGroups() == null || selected == null) {
            return 1;
        }
        return Math.max(
                1,
                Limits.product(
                        IntStream.range(0, order.length)
                                .filter(
                                        place ->
                                                !analysis.stacksDivide(
                                                        order[place], grid, produced))
                                .mapToLong(place -> blocks.axis(place).size())
                                .toArray()));
    }

    /** A block's cells, before an OR across dimensions is applied. */
    public Box bounds(long block) {
        long[] ordered = blocks.get(block);
        long[] position = new long[order.length];
        for (int i = 0; i < order.length; i++) {
            position[order[i]] = ordered[i];
        }
        return requireNonNull(selected).within(position, blockShape);
    }

    /** The cells to emit from a block, if there are any. */
    public Optional<Box> cells(long block) {
        return Optional.ofNullable(selection.narrow(bounds(block)));
    }
}
