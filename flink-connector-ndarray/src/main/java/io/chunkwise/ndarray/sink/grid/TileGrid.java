package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.sink.zarr.TileSet;

import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Numbers the tiles of a {@link TileSet} and the cells in each, both in C order. Along a dimension
 * that its variables lack, every index is the same cell.
 */
final class TileGrid {

    private final GridPlan plan;
    private final TileSet set;
    private final int[] sides;
    private final int[] cellStrides;
    private final long[] tileStrides;
    private final long[] counts;

    TileGrid(GridPlan plan, TileSet set) {
        this.plan = plan;
        this.set = set;
        this.sides = set.chunking().tile().stream().mapToInt(Integer::intValue).toArray();
        this.cellStrides = Cells.packedStrides(sides, 1);
        this.tileStrides = new long[sides.length];
        this.counts = new long[sides.length];
        long stride = 1;
        for (int axis = sides.length - 1; axis >= 0; axis--) {
            if (!set.spans(axis)) {
                sides[axis] = Math.max(1, length(axis));
                cellStrides[axis] = 0;
            }
            counts[axis] = (length(axis) + (long) sides[axis] - 1) / sides[axis];
            tileStrides[axis] = stride;
            stride *= counts[axis];
        }
    }

    TileSet set() {
        return set;
    }

    /** The indexes along a dimension that one tile covers. */
    int side(int axis) {
        return sides[axis];
    }

    /** What an index along a dimension adds to the number of a tile. */
    long tileOffset(int axis, int index) {
        return index / sides[axis] * tileStrides[axis];
    }

    /** What an index along a dimension adds to the number of a cell in its tile. */
    int cellOffset(int axis, int index) {
        return index % sides[axis] * cellStrides[axis];
    }

    int cellStride(int axis) {
        return cellStrides[axis];
    }

    /** The numbers of the tiles that have new cells. */
    LongStream newTiles() {
        return set.spans(0)
                ? LongStream.range(tileOffset(0, (int) plan.start()), counts[0] * tileStrides[0])
                : LongStream.empty();
    }

    long[] position(long tile) {
        long[] position = new long[sides.length];
        Arrays.setAll(position, axis -> tile / tileStrides[axis] % counts[axis]);
        return position;
    }

    /** How many of a tile's first cells the store has already. */
    int committedCells(long tile) {
        if (!set.spans(0)) {
            return set.cells();
        }
        return (int) Math.max(0, plan.start() - position(tile)[0] * sides[0]) * cellStrides[0];
    }

    /** A cell of the grid in this tile that is not among the given ones, or -1. */
    int firstCellNotIn(long tile, BitSet cells) {
        long[] position = position(tile);
        return IntStream.iterate(
                        cells.nextClearBit(0),
                        cell -> cell < set.cells(),
                        cell -> cells.nextClearBit(cell + 1))
                .filter(cell -> axes().allMatch(axis -> index(position, cell, axis) < length(axis)))
                .findFirst()
                .orElse(-1);
    }

    /** The keys of a cell in a tile. */
    String describe(long tile, int cell) {
        long[] position = position(tile);
        return axes().mapToObj(
                        axis -> plan.axes().get(axis).describe((int) index(position, cell, axis)))
                .collect(Collectors.joining(", "));
    }

    /** Whether rows that differ in a key can share a cell. */
    boolean repeats() {
        return axes().count() < sides.length;
    }

    private IntStream axes() {
        return IntStream.range(0, sides.length).filter(set::spans);
    }

    private long index(long[] position, int cell, int axis) {
        return position[axis] * sides[axis] + cell / cellStrides[axis] % sides[axis];
    }

    private int length(int axis) {
        return plan.axes().get(axis).size();
    }
}
