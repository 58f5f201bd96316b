package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.core.source.RecordBatch;
import io.chunkwise.core.source.SplitScanner;
import io.chunkwise.ndarray.grid.BlockLoader;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.row.RowEmitter;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.source.split.BlockSplit;

import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;

/** Makes a piece of each block of a split. It keeps the last dataset open for the next split. */
@Internal
public final class BlockScanner implements SplitScanner<RowData, BlockSplit> {

    private final ScanSpec spec;
    private final ByteBudget budget;
    private final Storage storage = new Storage();
    private final LongAdder chunksRead = new LongAdder();
    private final LongAdder chunksSkipped = new LongAdder();

    private @Nullable OpenScan open;

    public BlockScanner(ScanSpec spec, ByteBudget budget, MetricGroup metrics) {
        this.spec = spec;
        this.budget = budget;
        metrics.gauge("chunksRead", chunksRead::sum);
        metrics.gauge("chunksSkipped", chunksSkipped::sum);
    }

    @Override
    public Piece.Sequence<RecordBatch<RowData, BlockSplit>> scan(BlockSplit split)
            throws IOException {
        OpenScan scan = open(split);
        if (split.firstBlock() == 0 && split.rowsDone() == 0) {
            // Chunks outside every split are counted once, by whoever starts the dataset.
            chunksSkipped.add(
                    scan.loader().dataChunksIn(scan.plan().extent())
                            - scan.plan().selected().map(scan.loader()::dataChunksIn).orElse(0L));
        }
        return new Piece.Sequence<>() {
            private long next = split.firstBlock();

            @Override
            public @Nullable Piece<RecordBatch<RowData, BlockSplit>> next() throws IOException {
                while (next < split.endBlock()) {
                    long block = next++;
                    Optional<Box> cells = scan.plan().cells(block);
                    if (cells.isPresent()) {
                        return piece(
                                scan,
                                split.from(
                                        block, block == split.firstBlock() ? split.rowsDone() : 0),
                                cells.get());
                    }
                    chunksSkipped.add(scan.loader().dataChunksIn(scan.plan().bounds(block)));
                }
                return null;
            }
        };
    }

    @Override
    public long bytesRead() {
        return storage.bytesRead();
    }

    @Override
    public void close() {
        if (open != null) {
            open.cacheLease().close();
            open = null;
        }
    }

    private OpenScan open(BlockSplit split) throws IOException {
        if (open == null
                || !open.plan().grid().dataset().path().equals(split.path())
                || !open.plan().tiling().equals(split.tiling())) {
            close();
            ScanPlan plan =
                    ScanPlan.resume(
                            storage, spec.bind(storage, split.path()), spec, split.tiling());
            plan.requireReadable();
            BlockLoader loader =
                    new BlockLoader(
                            storage,
                            plan.grid().dimensions(),
                            plan.placements(),
                            plan.tiling().blockShape(),
                            budget.size() / 4,
                            chunksRead);
            RowEmitter emitter = new RowEmitter(plan.grid(), plan.produced(), plan.placements());
            open = new OpenScan(plan, loader, emitter, budget.reserve(loader.cacheBytes()));
        }
        return open;
    }

    private static Piece<RecordBatch<RowData, BlockSplit>> piece(
            OpenScan scan, BlockSplit start, Box cells) throws IOException {
        long peakBytes = scan.loader().peakBytes(cells);
        if (peakBytes > Runtime.getRuntime().maxMemory()) {
            throw new IOException(
                    String.format(
                            Locale.ROOT,
                            "%s: decoding one chunk of each column takes %d MiB, but the heap has %d MiB. Give the task more heap.",
                            start.path(),
                            peakBytes >> 20,
                            Runtime.getRuntime().maxMemory() >> 20));
        }
        return new Piece<>() {
            @Override
            public long peakBytes() {
                return peakBytes;
            }

            @Override
            public RecordBatch<RowData, BlockSplit> load() throws IOException {
                return new BlockRows(scan.loader().load(cells), scan.emitter(), start);
            }
        };
    }

    private record OpenScan(
            ScanPlan plan, BlockLoader loader, RowEmitter emitter, ByteBudget.Lease cacheLease) {}
}
