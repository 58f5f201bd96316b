package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.commit.Staging;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.sink.WriteBehind;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;
import io.chunkwise.ndarray.sink.zarr.SinkSpec;
import io.chunkwise.ndarray.sink.zarr.StagedBatch;
import io.chunkwise.ndarray.sink.zarr.StoreSpec;
import io.chunkwise.ndarray.sink.zarr.Tile;
import io.chunkwise.ndarray.sink.zarr.TileSet;

import org.apache.flink.core.memory.DataInputView;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Fills one tile at a time, and compresses and stages it on a background thread. */
final class TileWriter implements AutoCloseable {

    private final GridPlan plan;
    private final List<TileGrid> grids;
    private final ZarrLog log;
    private final WriteBehind writes;

    // Only the background thread uses these two fields, until the writes are flushed.
    private final Staging staging;
    private final Map<String, String> files = new LinkedHashMap<>();

    private @Nullable OpenTile open;
    private long rows;
    private boolean finished;

    private record OpenTile(int grid, long tile, TileFilling filling, ByteBudget.Lease lease) {}

    TileWriter(SinkSpec spec, GridPlan plan, ByteBudget budget) throws IOException {
        this.plan = plan;
        this.grids = plan.tileGrids();
        this.log = spec.log();
        this.staging = new Staging(log, StagedBatch.Tiles.LABEL);
        this.writes = new WriteBehind(spec.path().getName(), budget);
    }

    /** Stages the chunks of the coordinates that are new or have grown. Call it first. */
    void writeCoordinates() throws IOException {
        StoreSpec store = plan.layout().spec();
        for (int axis = 0; axis < (plan.isNew() ? plan.axes().size() : 1); axis++) {
            if (store.unlabelled().contains(store.dimensions().get(axis))) {
                continue;
            }
            TileSet chunks = plan.layout().coordinate(axis);
            KeyValues values = plan.axes().get(axis);
            int length = chunks.cells();
            for (int from = (int) plan.start() / length * length;
                    from < values.size();
                    from += length) {
                try (Tile tile = chunks.allocate()) {
                    tile.fill(0, length);
                    values.copyTo(
                            from, Math.min(length, values.size() - from), tile.buffers().get(0));
                    stage(chunks, tile, new long[] {from / length});
                }
            }
        }
    }

    /** Adds a {@link TilePart}. A tile's parts must come together. */
    void add(int grid, long tile, DataInputView tilePart) throws IOException, InterruptedException {
        if (open == null || open.grid() != grid || open.tile() != tile) {
            submit();
            open = start(grid, tile);
        }
        long cells = open.filling().add(tilePart);
        rows += grid == 0 ? cells : 0;
    }

    /**
     * Stages a whole tile on the calling thread, after copying in the cells that the store already
     * has in that tile.
     */
    void write(TileGrid grid, long[] position, Tile tile) throws IOException {
        int committed = grid.committedCells(grid.tileOffset(0, (int) position[0] * grid.side(0)));
        if (committed > 0) {
            try (Tile stored = grid.set().load(log, position)) {
                stored.copyTo(0, tile, 0, committed);
            }
        }
        stage(grid.set(), tile, position);
    }

    /** Counts rows that came by {@link #write}. */
    void countRows(long count) {
        rows += count;
    }

    StagedBatch finish() throws IOException, InterruptedException {
        submit();
        writes.flush();
        staging.sync();
        finished = true;
        return new StagedBatch.Tiles(
                plan.start(), plan.layout().extent(), rows, staging.bytes(), files);
    }

    @Override
    public void close() throws IOException {
        writes.close();
        if (open != null) {
            open.lease().close();
        }
        if (!finished) {
            staging.discard();
        }
    }

    private OpenTile start(int grid, long tile) throws IOException, InterruptedException {
        // All tiles are written in one call from Flink, which cancels it by an interrupt.
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        ByteBudget.Lease lease = writes.acquire(grids.get(grid).set().tileBytes());
        try {
            return new OpenTile(grid, tile, new TileFilling(log, grids.get(grid), tile), lease);
        } catch (Throwable failure) {
            lease.close();
            throw failure;
        }
    }

    private void submit() throws IOException {
        OpenTile full = open;
        if (full == null) {
            return;
        }
        TileGrid grid = grids.get(full.grid());
        Tile tile = full.filling().finish();
        full.lease().resize(grid.set().tileBytes() + tile.textBytes());
        open = null;
        writes.submit(
                full.lease(),
                new WriteBehind.Write() {
                    @Override
                    public void run() throws IOException {
                        // A variable that does not grow was only compared with the rows.
                        if (grid.set().spans(0)) {
                            stage(grid.set(), tile, grid.position(full.tile()));
                        }
                    }

                    @Override
                    public void release() {
                        tile.close();
                    }
                });
    }

    private void stage(TileSet set, Tile tile, long[] position) throws IOException {
        files.putAll(set.stage(position, tile, staging));
    }
}
