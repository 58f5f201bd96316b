package io.chunkwise.ndarray.sink.commit;

import io.chunkwise.ndarray.format.zarr.commit.Staging;
import io.chunkwise.ndarray.format.zarr.commit.StoreFiles;
import io.chunkwise.ndarray.format.zarr.commit.Transaction;
import io.chunkwise.ndarray.format.zarr.write.Chunking;
import io.chunkwise.ndarray.format.zarr.write.Extent;
import io.chunkwise.ndarray.format.zarr.write.StoreSpec;
import io.chunkwise.ndarray.format.zarr.write.Tile;
import io.chunkwise.ndarray.sink.spec.SinkSpec;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * Gives one commit's rows their places after the rows that are there, without a gap. A full tile is
 * only renamed. The writers' leftovers top up the store's last tile and make new ones, so what is
 * encoded again here does not grow with the commit.
 */
final class RowPlacement {

    private final SinkSpec spec;
    private final StoreSpec store;
    private final StoreFiles files;
    private final Transaction transaction;
    private final @Nullable Extent existing;

    RowPlacement(
            SinkSpec spec, StoreFiles files, Transaction transaction, @Nullable Extent existing) {
        this.spec = spec;
        this.store = spec.store();
        this.files = files;
        this.transaction = transaction;
        this.existing = existing;
    }

    /** Returns the store's new extent. */
    Extent place(List<StagedBatch.Rows> batches) throws IOException {
        for (StagedBatch.Rows batch : batches) {
            if (!batch.encoding().equals(store.encoding())) {
                throw new IOException(
                        spec.path()
                                + ": the checkpoint holds rows of a table with other columns. Restore it with the table that wrote them.");
            }
        }
        Chunking chunking =
                existing != null
                        ? existing.chunking()
                        : Collections.max(
                                        batches, Comparator.comparingLong(StagedBatch.Rows::count))
                                .chunking();
        long start = existing != null ? existing.length() : 0;
        long added = batches.stream().mapToLong(StagedBatch.Rows::count).sum();
        Extent extent = new Extent(List.of(start + added), chunking);
        if (added > 0) {
            try (Tail tail = new Tail(extent, start)) {
                if (batches.size() == 1 && batches.get(0).ordered()) {
                    placeInOrder(batches.get(0), tail);
                } else {
                    placeInAnyOrder(batches, tail);
                }
                tail.finish();
            }
        }
        return extent;
    }

    private void placeInOrder(StagedBatch.Rows batch, Tail tail) throws IOException {
        for (StagedBatch.Piece piece : batch.pieces()) {
            if (tail.rows == 0 && tail.fits(batch, piece)) {
                tail.place(piece.files());
            } else {
                tail.add(batch, piece);
            }
        }
    }

    private void placeInAnyOrder(List<StagedBatch.Rows> batches, Tail tail) throws IOException {
        for (boolean full : List.of(false, true)) {
            for (StagedBatch.Rows batch : batches) {
                for (StagedBatch.Piece piece : batch.pieces()) {
                    if (tail.fits(batch, piece) != full) {
                        continue;
                    }
                    if (full && !tail.holdsCommittedRows) {
                        tail.place(piece.files());
                    } else {
                        tail.add(batch, piece);
                    }
                }
            }
        }
    }

    private Tile load(StagedBatch.Rows batch, StagedBatch.Piece piece) throws IOException {
        List<String> keys = piece.files().stream().map(Staging::key).toList();
        if (piece.rows() == batch.chunking().tileCells()) {
            return Tile.load(files, store.variables(), batch.chunking(), keys, true);
        }
        return Staging.read(
                files,
                piece.files().get(0),
                in -> {
                    Tile cells = Tile.allocate(store.variables(), piece.rows());
                    cells.read(0, piece.rows(), in);
                    return cells;
                });
    }

    /** The rows that do not yet fill a tile, and the next free position. */
    private final class Tail implements AutoCloseable {

        private final Extent extent;
        private final int capacity;
        private final Tile tile;
        private long position;
        private int rows;

        /** Committed rows never move, so their tile must be the next to be placed. */
        private boolean holdsCommittedRows;

        Tail(Extent extent, long start) throws IOException {
            this.extent = extent;
            this.capacity = (int) extent.chunking().tileCells();
            this.position = start / capacity;
            this.rows = (int) (start % capacity);
            this.holdsCommittedRows = rows > 0;
            this.tile =
                    holdsCommittedRows
                            ? Tile.load(
                                    files,
                                    store.variables(),
                                    extent.chunking(),
                                    store.keys(extent, position),
                                    false)
                            : Tile.allocate(store.variables(), capacity);
        }

        boolean fits(StagedBatch.Rows batch, StagedBatch.Piece piece) {
            return piece.rows() == capacity && batch.chunking().equals(extent.chunking());
        }

        void add(StagedBatch.Rows batch, StagedBatch.Piece piece) throws IOException {
            try (Tile cells = load(batch, piece)) {
                int from = 0;
                while (from < piece.rows()) {
                    int count = Math.min(piece.rows() - from, capacity - rows);
                    cells.copyTo(from, tile, rows, count);
                    from += count;
                    rows += count;
                    if (rows == capacity) {
                        finish();
                    }
                }
            }
        }

        void finish() throws IOException {
            if (rows > 0) {
                tile.fill(rows, capacity);
                place(tile.stage(extent.chunking(), transaction.staging()));
                rows = 0;
            }
        }

        void place(List<String> staged) {
            List<String> keys = store.keys(extent, position++);
            for (int i = 0; i < keys.size(); i++) {
                if (holdsCommittedRows) {
                    transaction.replace(keys.get(i), staged.get(i));
                } else {
                    transaction.add(keys.get(i), staged.get(i));
                }
            }
            holdsCommittedRows = false;
        }

        @Override
        public void close() {
            tile.close();
        }
    }
}
