package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.commit.Staging;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.sink.RowWidth;
import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.core.sink.WriteBehind;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;
import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * Fills tiles with rows, and compresses and stages them on a background thread. Only the commit
 * decides where the rows lie in the store, so writers cannot collide and need no state.
 */
@Internal
public final class AppendWriter implements CommittingSinkWriter<RowData, StagedBatch> {

    /**
     * Limits a default chunk with strings, because later rows may be much longer than the rows from
     * which the chunk length is chosen.
     */
    private static final int MOST_ROWS_WITH_TEXT = 4096;

    private static final long LEASE_STEP = 1 << 20;

    private final SinkSpec spec;
    private final ZarrLog log;
    private final CellEncoder[] encoders;
    private final RowWidth width;
    private final boolean hasText;
    private final long batchBytes;
    private final WriteBehind writes;
    private final SinkWriterMetricGroup metrics;
    private final boolean ordered;

    /**
     * The store's chunking, or else the table's. If neither has one, this is null until it is
     * chosen from the first rows.
     */
    private @Nullable Chunking chunking;

    /** Whether {@link #chunking} is known to be the store's. */
    private boolean chunkingConfirmed;

    /**
     * The store's length after this writer's rows, if there is no other writer. A wrong value costs
     * only speed.
     */
    private long expectedLength;

    private long rowsWritten;
    private boolean firstBatch = true;
    private boolean ended;
    private Batch batch;
    private @Nullable OpenTile openTile;

    /**
     * What is staged between two checkpoints. Only the background thread touches it until the
     * writes are flushed.
     */
    private record Batch(Staging staging, List<StagedBatch.RowRange> rowRanges) {}

    public AppendWriter(SinkSpec spec, int writers, SinkWriterMetricGroup metrics)
            throws IOException {
        this.spec = spec;
        this.log = spec.log();
        this.encoders = spec.encoders(spec.store().variables());
        this.width = new RowWidth(spec.rowType(), spec.store().arrayLengths());
        this.hasText = spec.store().variables().stream().anyMatch(ArraySpec::isText);
        this.metrics = metrics;
        this.ordered = writers == 1;
        SinkSpec.Target target = spec.inspect();
        StoreLayout layout = target.layout();
        this.chunking = layout != null ? layout.extent().chunking() : spec.requested().chunking();
        this.expectedLength = target.length();
        this.batch = newBatch(log);
        ByteBudget budget = spec.sizing().newWriterBudget(writers);
        budget.registerMetrics(metrics);
        this.batchBytes = SinkSizing.batchBytes(budget);
        this.writes = new WriteBehind(spec.path().getName(), budget);
    }

    @Override
    public void write(RowData row, Context context) throws IOException, InterruptedException {
        if (openTile == null) {
            openTile = new OpenTile();
        }
        openTile.add(row);
        int rows = openTile.rows;
        if (chunking == null
                && Integer.bitCount(rows) == 1
                && rows >= defaultRows(openTile.measuredBytes / rows)) {
            chunking = Chunking.unsharded(List.of(rows));
        }
        expectedLength++;
        // A sink's only writer ends its batches where the store's tiles end. The committer can then
        // rename the files, and need not rewrite them.
        if (chunking != null
                && (rows == openTile.capacity(chunking)
                        || (ordered && expectedLength % openTile.capacity(chunking) == 0))) {
            submit(openTile, chunking);
        }
    }

    @Override
    public void flush(boolean endOfInput) throws IOException, InterruptedException {
        ended = endOfInput;
        if (openTile != null) {
            if (chunking == null) {
                chunking =
                        Chunking.unsharded(
                                List.of(
                                        Math.max(
                                                openTile.rows,
                                                defaultRows(
                                                        openTile.measuredBytes / openTile.rows))));
            }
            submit(openTile, chunking);
        }
        writes.flush();
        batch.staging().sync();
    }

    @Override
    public Collection<StagedBatch> prepareCommit() throws IOException {

        StagedBatch.Rows staged =
                new StagedBatch.Rows(
                        spec.store().encoding(),
                        chunking != null ? chunking : Chunking.unsharded(List.of(defaultRows(0))),
                        ordered,
                        batch.rowRanges());
        // Even without rows, the first batch creates or replaces the store.
        boolean needed = !staged.rowRanges().isEmpty() || firstBatch;
        if (!chunkingConfirmed && !ended) {
            catchUpWithStore();
        }
        batch = newBatch(log);
        firstBatch = false;
        return needed ? List.of(staged) : List.of();
    }

    @Override
    public void close() throws IOException {
        writes.close();
        if (openTile != null) {
            openTile.lease.close();
        }
        batch.staging().discard();
    }

    private void catchUpWithStore() throws IOException {
        StoreLayout layout = spec.inspect().layout();
        if (layout != null) {
            chunking = layout.extent().chunking();
            chunkingConfirmed = true;
            if (firstBatch) {
                // By now a restored job has made the commits from its checkpoint, but has committed
                // none of this writer's rows.
                expectedLength = layout.extent().length() + rowsWritten;
            }
        }
    }

    /**
     * The default chunk length. It is a power of two, so that writers that see similar rows agree.
     */
    private int defaultRows(long rowBytes) {
        long rows = Math.min(SinkSizing.MOST_BATCH_ROWS, spec.mostChunkCells(batchBytes));
        if (hasText) {
            long measured = Math.min(SinkSpec.CHUNK_BYTES, batchBytes) / Math.max(1, rowBytes);
            rows = Math.min(rows, Math.min(MOST_ROWS_WITH_TEXT, Math.max(1, measured)));
        }
        return Integer.highestOneBit((int) rows);
    }

    private void submit(OpenTile full, Chunking tiles) throws IOException {
        TileSet set = spec.tiles(tiles);
        set.requireRoom(full.tile);
        Batch target = batch;
        openTile = null;
        rowsWritten += full.rows;
        writes.submit(
                full.lease,
                new WriteBehind.Write() {
                    @Override
                    public void run() throws IOException {
                        Staging staging = target.staging();
                        long before = staging.bytes();
                        List<String> staged =
                                full.rows == tiles.tileCells()
                                        ? set.stage(full.tile, staging)
                                        : List.of(
                                                staging.addData(
                                                        out -> full.tile.write(0, full.rows, out)));
                        target.rowRanges().add(new StagedBatch.RowRange(full.rows, staged));
                        metrics.getNumRecordsSendCounter().inc(full.rows);
                        metrics.getNumBytesSendCounter().inc(staging.bytes() - before);
                    }

                    @Override
                    public void release() {
                        full.tile.close();
                    }
                });
    }

    private static Batch newBatch(ZarrLog log) {
        return new Batch(new Staging(log, "rows"), new ArrayList<>());
    }

    /** The tile that rows go into, and its share of the budget. */
    private final class OpenTile {

        private final ByteBudget.Lease lease;
        private final TileSet set;
        private final Tile tile;
        private final long fixedBytes;
        private long leasedBytes;
        private long measuredBytes;
        private int rows;

        OpenTile() throws IOException, InterruptedException {
            set =
                    spec.tiles(
                            chunking != null
                                    ? chunking
                                    : Chunking.unsharded(List.of(defaultRows(0))));
            set.requireHeap();
            fixedBytes = set.tileBytes();
            leasedBytes = fixedBytes;
            lease = writes.acquire(leasedBytes);
            tile = set.allocate();
        }

        int capacity(Chunking tiles) {
            return tiles.tile().get(0);
        }

        void add(RowData row) throws IOException, InterruptedException {
            measuredBytes += width.measure(row);
            if (hasText && fixedBytes + measuredBytes > leasedBytes) {
                set.requireRoom(tile);
                long more =
                        fixedBytes + measuredBytes - leasedBytes + Math.min(LEASE_STEP, fixedBytes);
                writes.acquire(more).close();
                leasedBytes += more;
                lease.resize(leasedBytes);
            }
            for (int i = 0; i < encoders.length; i++) {
                encoders[i].encode(row, tile.buffers().get(i), rows);
            }
            rows++;
        }
    }
}
