package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.memory.HeapShare;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.core.source.RecordBatch;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.grid.BlockLoader;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.source.split.Blocks;
import io.chunkwise.ndarray.source.split.ScanSplit;

import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;

/** Turns the blocks of one open dataset into pieces. */
final class DatasetScan implements AutoCloseable {

    // What a queued dataset keeps on the heap: its metadata, its buffers, and a small file's bytes.
    private static final long BYTES_PER_VARIABLE = 2 << 10;
    private static final long BYTES_PER_COLUMN = 24 << 10;
    private static final long MOST_FILE_BYTES = 256 << 10;

    private final ScanPlan plan;
    private final BlockLoader loader;
    private final BlockConsumer consumer;
    private final ByteBudget.Lease cacheLease;
    private final LongAdder chunksSkipped;
    private final boolean remote;
    private long unchargedBytes;

    DatasetScan(
            Entry entry,
            ScanPlan plan,
            BlockLoader loader,
            BlockConsumer consumer,
            ByteBudget budget,
            LongAdder chunksSkipped)
            throws IOException {
        this.plan = plan;
        this.remote = Storage.isRemote(entry.path());
        this.loader = loader;
        this.consumer = consumer;
        this.cacheLease = budget.reserve(loader.cacheBytes());
        this.chunksSkipped = chunksSkipped;
        this.unchargedBytes =
                BYTES_PER_VARIABLE * plan.grid().dataset().variables().size()
                        + BYTES_PER_COLUMN * plan.produced().size()
                        + entry.files().stream()
                                .mapToLong(
                                        file ->
                                                Math.min(
                                                        MOST_FILE_BYTES,
                                                        Math.max(0, file.length())))
                                .sum();
    }

    boolean hasPlan(ScanPlan other) {
        return plan.equals(other);
    }

    /**
     * @param splitFrom makes the split that remains, given the blocks of this dataset that remain
     */
    Piece.Sequence<RecordBatch<RowData, ScanSplit>> pieces(
            Blocks assigned, Function<Blocks, ScanSplit> splitFrom) {
        if (assigned.first() == 0 && assigned.rowsDone() == 0) {
            // Chunks outside every split are counted once, by whoever starts the dataset.
            chunksSkipped.add(
                    loader.dataChunksIn(plan.extent())
                            - plan.selected().map(loader::dataChunksIn).orElse(0L));
        }
        long stackLength = plan.blocksPerStack();
        Blocks blocks = assigned.stacks(stackLength);
        return new Piece.Sequence<>() {
            private long next = blocks.first();
            private boolean inStack;

            @Override
            public @Nullable Piece<RecordBatch<RowData, ScanSplit>> next() throws IOException {
                while (inStack || next < blocks.end()) {
                    if (inStack && next % stackLength == 0) {
                        inStack = false;
                        return new EndOfStack(consumer, splitFrom.apply(blocks.from(next, 0)));
                    }
                    long block = next++;
                    Optional<Box> cells = plan.cells(block);
                    cells = cells.isPresent() ? consumer.narrow(cells.get()) : cells;
                    if (cells.isPresent()) {
                        inStack = plan.wholeGroups() != null;
                        // A stack is restored from its start, even if its first blocks are skipped.
                        return piece(
                                cells.get(),
                                blocks.from(
                                        block - block % stackLength,
                                        block == blocks.first() ? blocks.rowsDone() : 0),
                                splitFrom);
                    }
                    chunksSkipped.add(loader.dataChunksIn(plan.bounds(block)));
                }
                return null;
            }
        };
    }

    private Piece<RecordBatch<RowData, ScanSplit>> piece(
            Box cells, Blocks start, Function<Blocks, ScanSplit> splitFrom) throws IOException {
        long otherBytes = unchargedBytes;
        unchargedBytes = 0;
        Piece<Block> block = consumer.complete(loader.piece(cells, remote), cells);
        long peakBytes = block.peakBytes() + otherBytes;
        if (peakBytes > HeapShare.wholeHeap()) {
            throw new IOException(
                    String.format(
                            Locale.ROOT,
                            "%s: decoding one chunk of each column takes %d MiB, but the heap has %d MiB. Give the task more heap.",
                            plan.grid().dataset().path(),
                            peakBytes >> 20,
                            HeapShare.wholeHeap() >> 20));
        }
        return new Piece<>() {
            @Override
            public long peakBytes() {
                return peakBytes;
            }

            @Override
            public long fetchBytes() {
                return block.fetchBytes();
            }

            @Override
            public void fetch() throws IOException {
                block.fetch();
            }

            @Override
            public RecordBatch<RowData, ScanSplit> load() throws IOException {
                return new BlockRows(block.load(), consumer, start, splitFrom, otherBytes);
            }
        };
    }

    @Override
    public void close() {
        cacheLease.close();
        consumer.close();
    }
}
