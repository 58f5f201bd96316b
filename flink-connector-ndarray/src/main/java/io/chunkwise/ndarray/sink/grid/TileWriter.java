package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.sink.WriteBehind;
import io.chunkwise.ndarray.format.zarr.commit.Staging;
import io.chunkwise.ndarray.format.zarr.commit.StoreFiles;
import io.chunkwise.ndarray.format.zarr.write.ArrayLayout;
import io.chunkwise.ndarray.format.zarr.write.CellBuffer;
import io.chunkwise.ndarray.format.zarr.write.Chunking;
import io.chunkwise.ndarray.format.zarr.write.Tile;
import io.chunkwise.ndarray.sink.commit.StagedBatch;
import io.chunkwise.ndarray.sink.spec.SinkSpec;

import org.apache.flink.core.memory.DataInputDeserializer;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import static org.apache.flink.util.Preconditions.checkState;

/** Fills one tile at a time, and compresses and stages it behind the task thread. */
final class TileWriter implements AutoCloseable {

    private final SinkSpec spec;
    private final GridPlan plan;
    private final Chunking chunking;
    private final int cells;
    private final StoreFiles files;
    private final StagedBatch.Origin origin;
    private final WriteBehind writes;
    private final BitSet written = new BitSet();

    // The background thread has these until it is flushed.
    private final Staging staging;
    private final Map<String, String> additions = new LinkedHashMap<>();
    private final Map<String, String> replacements = new LinkedHashMap<>();

    private @Nullable Filling filling;
    private long rows;
    private boolean finished;

    private record Filling(long number, Tile tile, ByteBudget.Lease lease) {}

    TileWriter(SinkSpec spec, GridPlan plan, String run, ByteBudget budget) throws IOException {
        this.spec = spec;
        this.plan = plan;
        this.chunking = plan.extent().chunking();
        this.cells = (int) chunking.tileCells();
        this.files = spec.files();
        this.origin = new StagedBatch.Origin(run, 1, plan.baseCommit());
        this.staging = new Staging(files, origin.label());
        this.writes = new WriteBehind(spec.path().getName(), budget);
    }

    /** Adds the segments of a fragment. A tile's fragments must come together. */
    void add(long number, DataInputDeserializer segments) throws IOException, InterruptedException {
        if (filling == null || filling.number() != number) {
            submit();
            filling = start(number);
        }
        Tile tile = filling.tile();
        while (segments.available() > 0) {
            int first = segments.readInt();
            int stride = segments.readInt();
            int count = segments.readInt();
            rows += count;
            if (stride == 1) {
                claim(number, first, first + count);
                tile.read(first, count, segments);
                continue;
            }
            for (int i = 0; i < count; i++) {
                claim(number, first + i * stride, first + i * stride + 1);
            }
            for (CellBuffer buffer : tile.buffers()) {
                for (int i = 0; i < count; i++) {
                    buffer.read(first + i * stride, 1, segments);
                }
            }
        }
    }

    /** Stages the chunks of the coordinates that are new or have grown. */
    void writeCoordinates() throws IOException, InterruptedException {
        submit();
        writes.flush();
        for (int axis = 0; axis < (plan.start() == 0 ? plan.axes().size() : 1); axis++) {
            ArrayLayout layout = spec.store().coordinate(axis, plan.extent());
            KeyValues values = plan.axes().get(axis);
            int length = (int) layout.chunking().tileCells();
            for (int from = (int) plan.start() / length * length;
                    from < values.size();
                    from += length) {
                try (Tile tile = Tile.allocate(List.of(layout.spec()), length)) {
                    tile.fill(0, length);
                    values.copyTo(
                            from, Math.min(length, values.size() - from), tile.buffers().get(0));
                    stage(
                            tile,
                            layout.chunking(),
                            List.of(layout.key(spec.store().version(), from / length)),
                            from < plan.start());
                }
            }
        }
    }

    StagedBatch finish() throws IOException, InterruptedException {
        submit();
        writes.flush();
        staging.sync();
        finished = true;
        return new StagedBatch.Tiles(
                origin, plan.extent(), rows, staging.bytes(), additions, replacements);
    }

    @Override
    public void close() throws IOException {
        writes.close();
        if (filling != null) {
            filling.lease().close();
        }
        if (!finished) {
            staging.discard();
        }
    }

    private Filling start(long number) throws IOException, InterruptedException {
        written.clear();
        ByteBudget.Lease lease = writes.acquire(spec.tileBytes(chunking));
        try {
            long[] position = plan.tilePosition(number);
            if (holdsCommittedCells(position)) {
                List<String> keys = spec.store().keys(plan.extent(), position);
                return new Filling(
                        number,
                        Tile.load(files, spec.store().variables(), chunking, keys, false),
                        lease);
            }
            Tile tile = Tile.allocate(spec.store().variables(), cells);
            tile.fill(0, cells);
            return new Filling(number, tile, lease);
        } catch (Throwable failure) {
            lease.close();
            throw failure;
        }
    }

    private boolean holdsCommittedCells(long[] position) {
        return position[0] * chunking.tile().get(0) < plan.start();
    }

    private void claim(long number, int from, int to) throws IOException {
        for (int cell = from; cell < to; cell++) {
            if (written.get(cell)) {
                throw new IOException(
                        spec.path()
                                + ": two rows have the key "
                                + plan.describe(plan.tilePosition(number), cell)
                                + ", but a cell holds one.");
            }
        }
        written.set(from, to);
    }

    private void submit() throws IOException {
        Filling full = filling;
        if (full == null) {
            return;
        }
        spec.requireReadable(full.tile(), cells, chunking);
        full.lease()
                .resize(
                        full.tile().buffers().stream()
                                .mapToLong(buffer -> buffer.heapBytes(0, cells))
                                .sum());
        filling = null;
        long[] position = plan.tilePosition(full.number());
        writes.submit(
                full.lease(),
                new WriteBehind.Write() {
                    @Override
                    public void run() throws IOException {
                        stage(
                                full.tile(),
                                chunking,
                                spec.store().keys(plan.extent(), position),
                                holdsCommittedCells(position));
                    }

                    @Override
                    public void release() {
                        full.tile().close();
                    }
                });
    }

    private void stage(Tile tile, Chunking tiles, List<String> keys, boolean replaces)
            throws IOException {
        List<String> staged = tile.stage(tiles, staging);
        for (int i = 0; i < keys.size(); i++) {
            String earlier = (replaces ? replacements : additions).put(keys.get(i), staged.get(i));
            checkState(
                    earlier == null,
                    "A chunk's cells did not arrive together: a grid needs Flink's sorted inputs.");
        }
    }
}
