package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.commit.FileTransaction;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Places one commit's rows after the store's rows, without a gap. A full tile is only renamed. The
 * rows of partly filled tiles top up the store's last tile and make new tiles. So the rows that are
 * encoded again here do not grow with the size of the commit, unless the variables have different
 * chunkings.
 */
final class RowPlacement {

    private final StagedRows rows;
    private final TileSet set;
    private final ZarrLog log;
    private final FileTransaction<?> transaction;

    /** Whether {@link #set} has all the variables, as a writer's tiles do. */
    private final boolean hasAllVariables;

    /** The next free position in the grid of tiles. */
    private long position;

    /** The rows that do not yet fill a tile. */
    private @Nullable Tile tail;

    private int tailRows;

    /**
     * Whether {@link #tail} starts with committed rows. Those never move, so the tail must then be
     * the next tile to be placed.
     */
    private boolean holdsCommittedRows;

    private RowPlacement(
            StagedRows rows,
            TileSet set,
            boolean hasAllVariables,
            ZarrLog log,
            FileTransaction<?> transaction) {
        this.rows = rows;
        this.set = set;
        this.hasAllVariables = hasAllVariables;
        this.log = log;
        this.transaction = transaction;
    }

    /**
     * @param start the rows that the store has
     */
    static void place(
            StagedRows rows,
            StoreLayout layout,
            long start,
            ZarrLog log,
            FileTransaction<?> transaction)
            throws IOException {
        List<TileSet> sets = layout.tileSets();
        for (TileSet set : sets) {
            new RowPlacement(rows, set, sets.size() == 1, log, transaction).placeFrom(start);
        }
    }

    private void placeFrom(long start) throws IOException {
        position = start / set.cells();
        tailRows = (int) (start % set.cells());
        holdsCommittedRows = tailRows > 0;
        tail = holdsCommittedRows ? set.load(log, position) : null;
        List<StagedRows.StagedRange> ranges = new ArrayList<>(rows.ranges());
        if (!rows.isOrdered()) {
            ranges.sort(Comparator.comparing(this::fits));
        }
        for (StagedRows.StagedRange range : ranges) {
            if (fits(range) && (rows.isOrdered() ? tail == null : !holdsCommittedRows)) {
                placeTile(range.rowRange().files());
            } else {
                addToTail(range);
            }
        }
        placeTail();
    }

    private boolean fits(StagedRows.StagedRange range) {
        return hasAllVariables && range.isTile() && range.chunking().equals(set.chunking());
    }

    private void addToTail(StagedRows.StagedRange range) throws IOException {
        try (Tile loaded = rows.load(range)) {
            Tile cells = loaded.select(set.variables());
            for (int from = 0; from < range.rows(); ) {
                if (tail == null) {
                    tail = set.allocate();
                }
                int count = Math.min(range.rows() - from, set.cells() - tailRows);
                cells.copyTo(from, tail, tailRows, count);
                set.requireRoom(tail);
                from += count;
                tailRows += count;
                if (tailRows == set.cells()) {
                    placeTail();
                }
            }
        }
    }

    private void placeTail() throws IOException {
        try (Tile tile = tail) {
            if (tile != null) {
                tile.fill(tailRows, set.cells());
                placeTile(set.stage(tile, transaction.staging()));
            }
        }
        tail = null;
        tailRows = 0;
    }

    private void placeTile(List<String> staged) {
        List<String> keys = set.keys(position++);
        for (int i = 0; i < keys.size(); i++) {
            transaction.move(log.staged(staged.get(i)), keys.get(i));
        }
        holdsCommittedRows = false;
    }
}
