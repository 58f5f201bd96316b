package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.core.source.RecordBatch;
import io.chunkwise.core.source.SplitScanner;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.collection.Openers;
import io.chunkwise.ndarray.grid.BlockLoader;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.scan.WholeGroups;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.source.split.Blocks;
import io.chunkwise.ndarray.source.split.ChangeGuard;
import io.chunkwise.ndarray.source.split.ScanSplit;
import io.chunkwise.ndarray.source.split.Slice;

import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAdder;

import static java.util.Objects.requireNonNull;

/**
 * Makes a piece of each block of each dataset of a split. It opens a split's files ahead of need,
 * and keeps the last dataset open for the next split.
 */
@Internal
public final class BlockScanner implements SplitScanner<RowData, ScanSplit> {

    private final ScanSpec spec;
    private final BlockConsumer.Factory consumers;
    private final ByteBudget budget;
    private final int openAhead;
    private final Openers openers;
    private final Storage storage = new Storage();
    private final LongAdder chunksRead = new LongAdder();
    private final LongAdder chunksSkipped = new LongAdder();
    private final LongAdder datasetsOpened = new LongAdder();

    /** The slice that was begun last, and its store. */
    private @Nullable OpenSlice last;

    private @Nullable DatasetScan current;

    /**
     * @param guarded the storage that fails a read if the entry has changed
     * @param store null for a file that holds no dataset
     * @param first the plan of the slice's first member, if that has rows
     */
    private record OpenSlice(
            Slice slice, Storage guarded, @Nullable Store store, @Nullable ScanPlan first) {}

    public BlockScanner(
            ScanSpec spec,
            BlockConsumer.Factory consumers,
            ByteBudget budget,
            int concurrency,
            MetricGroup metrics) {
        this.spec = spec;
        this.consumers = consumers;
        this.budget = budget;
        this.openAhead = concurrency == 1 ? 0 : 2 * concurrency;
        this.openers = new Openers(concurrency);
        metrics.gauge("chunksRead", chunksRead::sum);
        metrics.gauge("chunksSkipped", chunksSkipped::sum);
        metrics.gauge("datasetsOpened", datasetsOpened::sum);
    }

    @Override
    public Piece.Sequence<RecordBatch<RowData, ScanSplit>> scan(ScanSplit split) {
        return new SplitPieces(split);
    }

    @Override
    public long bytesRead() {
        return storage.bytesRead();
    }

    @Override
    public void confirmReads() throws IOException {
        storage.confirmReads();
    }

    @Override
    public void close() {
        openers.close();
        storage.abandonChecks();
        closeDataset();
    }

    private void closeDataset() {
        if (current != null) {
            current.close();
            current = null;
        }
    }

    private OpenSlice open(Slice slice) throws IOException {
        Storage guarded = ChangeGuard.guardedStorage(storage, spec.table(), slice.entry());
        return open(slice, guarded, spec.table().open(guarded, slice.entry()));
    }

    private OpenSlice open(Slice slice, Storage guarded, @Nullable Store store) throws IOException {
        if (store == null && (slice.blocks() != null || slice.firstMember() > 0)) {
            throw new IOException(
                    slice.entry().path()
                            + ": the scan cannot go on, because it no longer holds a dataset.");
        }
        boolean any =
                store != null && slice.firstMember() < Math.min(store.size(), slice.endMember());
        return new OpenSlice(
                slice,
                guarded,
                store,
                any
                        ? plan(
                                guarded,
                                slice.entry(),
                                requireNonNull(store),
                                slice.firstMember(),
                                slice.blocks())
                        : null);
    }

    /**
     * Opens the slice. If it is in the same entry as the last slice, the open store is reused where
     * possible.
     */
    private OpenSlice reopen(Slice slice) throws IOException {
        OpenSlice before = last;
        Store store =
                before == null || !before.slice().entry().equals(slice.entry())
                        ? null
                        : before.store();
        if (before == null || store == null) {
            return open(slice);
        }
        if (store.isContainer()) {
            return open(slice, before.guarded(), store);
        }
        Blocks blocks = slice.blocks();
        ScanPlan plan = before.first();
        return blocks != null && plan != null && plan.numbering().equals(blocks.numbering())
                ? new OpenSlice(slice, before.guarded(), store, plan)
                : open(slice);
    }

    private @Nullable ScanPlan plan(
            Storage guarded, Entry entry, Store store, int member, @Nullable Blocks blocks)
            throws IOException {
        Dataset dataset = store.open(member);
        Grid grid =
                dataset == null
                        ? null
                        : spec.table().bind(guarded, entry, dataset, store.isContainer());
        if (grid == null) {
            return null;
        }
        datasetsOpened.increment();
        ScanPlan plan =
                blocks == null
                        ? ScanPlan.of(guarded, grid, spec)
                        : ScanPlan.resume(guarded, grid, spec, blocks.numbering());
        plan.requireReadable();
        WholeGroups wholeGroups = plan.wholeGroups();
        if (wholeGroups != null) {
            wholeGroups.verify(guarded, plan, !entry.inCollection() && !store.isContainer());
        }
        return plan;
    }

    private DatasetScan scanOf(Storage guarded, Entry entry, ScanPlan plan) throws IOException {
        if (current == null || !current.hasPlan(plan)) {
            closeDataset();
            BlockLoader loader = plan.loader(guarded, budget.size() / 4, chunksRead);
            current =
                    new DatasetScan(
                            entry,
                            plan,
                            loader,
                            consumers.open(plan, guarded, storage, chunksRead),
                            budget,
                            chunksSkipped);
        }
        return current;
    }

    /** Walks a split's slices, their members, and those members' blocks. */
    private final class SplitPieces implements Piece.Sequence<RecordBatch<RowData, ScanSplit>> {
        private final ScanSplit split;
        private final Deque<Future<OpenSlice>> ahead = new ArrayDeque<>();
        private Piece.Sequence<RecordBatch<RowData, ScanSplit>> pieces = () -> null;
        private @Nullable OpenSlice opened;
        private int slice = -1;
        private int member;

        SplitPieces(ScanSplit split) {
            this.split = split;
        }

        @Override
        public @Nullable Piece<RecordBatch<RowData, ScanSplit>> next() throws IOException {
            Piece<RecordBatch<RowData, ScanSplit>> piece;
            while ((piece = pieces.next()) == null) {
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptedIOException("Interrupted while passing over datasets");
                }
                if (!nextMember() && !nextSlice()) {
                    return null;
                }
            }
            return piece;
        }

        private boolean nextMember() throws IOException {
            Store store = opened == null ? null : opened.store();
            if (opened == null
                    || store == null
                    || member + 1 >= Math.min(store.size(), opened.slice().endMember())) {
                return false;
            }
            begin(plan(opened.guarded(), opened.slice().entry(), store, ++member, null), null);
            return true;
        }

        private boolean nextSlice() throws IOException {
            List<Slice> slices = split.slices();
            if (++slice >= slices.size()) {
                return false;
            }
            Future<OpenSlice> started = ahead.poll();
            while (ahead.size() < openAhead && slice + 1 + ahead.size() < slices.size()) {
                Slice later = slices.get(slice + 1 + ahead.size());
                ahead.add(openers.submit(() -> open(later)));
            }
            OpenSlice next = started == null ? reopen(slices.get(slice)) : Openers.await(started);
            opened = next;
            last = next;
            member = next.slice().firstMember();
            begin(next.first(), next.slice().blocks());
            return true;
        }

        private void begin(@Nullable ScanPlan plan, @Nullable Blocks blocks) throws IOException {
            if (plan != null) {
                int atSlice = slice;
                int atMember = member;
                pieces =
                        scanOf(
                                        requireNonNull(opened).guarded(),
                                        split.slices().get(slice).entry(),
                                        plan)
                                .pieces(
                                        blocks == null ? Blocks.of(plan) : blocks,
                                        rest -> split.from(atSlice, atMember, rest));
            }
        }
    }
}
