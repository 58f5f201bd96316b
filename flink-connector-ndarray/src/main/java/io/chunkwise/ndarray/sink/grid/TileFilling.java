package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;
import io.chunkwise.ndarray.sink.zarr.CellBuffer;
import io.chunkwise.ndarray.sink.zarr.Tile;
import io.chunkwise.ndarray.sink.zarr.TileSet;

import org.apache.flink.core.memory.DataInputView;

import java.io.IOException;
import java.util.BitSet;

/**
 * Puts rows into one tile. Two rows for one cell are refused, unless the variables lack one of the
 * grid's dimensions and the rows agree. Not thread-safe.
 */
final class TileFilling {

    private final TileGrid grid;
    private final TileSet set;
    private final long number;
    private final Tile tile;
    private final boolean cellsRepeat;
    private final BitSet cellsWithRow = new BitSet();

    TileFilling(ZarrLog log, TileGrid grid, long number) throws IOException {
        this.grid = grid;
        this.set = grid.set();
        this.number = number;
        this.cellsRepeat = grid.repeats();
        int committed = grid.committedCells(number);
        this.tile = committed > 0 ? set.load(log, grid.position(number)) : set.allocate();
        // The cells that no commit has written start with the fill value.
        tile.fill(committed, set.cells());
        cellsWithRow.set(0, committed);
    }

    /** Adds the cells of a {@link TilePart}, and returns how many there were. */
    long add(DataInputView tilePart) throws IOException {
        int cells = TilePart.read(set.variables(), tilePart, this::put);
        // Strings have no fixed width, so a tile's size is known only once they are in it.
        set.requireRoom(tile);
        return cells;
    }

    /** The tile, once all its parts are in. */
    Tile finish() throws IOException {
        for (ArraySpec variable : set.variables()) {
            int empty = variable.fill() == null ? grid.firstCellNotIn(number, cellsWithRow) : -1;
            if (empty >= 0) {
                throw new IOException(
                        set.store()
                                + ": no row has the key "
                                + grid.describe(number, empty)
                                + ", but '"
                                + variable.name()
                                + "' has no fill value to mark a cell as missing.");
            }
        }
        return tile;
    }

    private void put(int first, int stride, int count, Tile values, int from) throws IOException {
        if (stride == 1 && isFree(first, first + count)) {
            values.copyTo(from, tile, first, count);
            cellsWithRow.set(first, first + count);
            return;
        }
        for (int i = 0; i < count; i++) {
            int cell = first + i * stride;
            if (cellsWithRow.get(cell)) {
                requireRepeated(cell, values, from + i);
            } else {
                values.copyTo(from + i, tile, cell, 1);
                cellsWithRow.set(cell);
            }
        }
    }

    /**
     * Whether no cell in the range has a row. A bit is set at the range's end for the search, since
     * {@link BitSet#nextSetBit} would otherwise scan the whole tile.
     */
    private boolean isFree(int from, int to) {
        boolean stop = cellsWithRow.get(to);
        cellsWithRow.set(to);
        boolean free = cellsWithRow.nextSetBit(from) == to;
        cellsWithRow.set(to, stop);
        return free;
    }

    private void requireRepeated(int cell, Tile values, int index) throws IOException {
        if (!cellsRepeat) {
            throw new IOException(
                    set.store()
                            + ": two rows have the key "
                            + grid.describe(number, cell)
                            + ", but a cell holds one.");
        }
        for (int i = 0; i < values.buffers().size(); i++) {
            CellBuffer variable = values.buffers().get(i);
            if (!variable.matches(index, tile.buffers().get(i), cell, 1)) {
                throw new IOException(
                        set.store()
                                + ": '"
                                + variable.spec().name()
                                + "' holds one value for ["
                                + grid.describe(number, cell)
                                + "], but a row differs from "
                                + (set.spans(0) ? "another." : "the store."));
            }
        }
    }
}
