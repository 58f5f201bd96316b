package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.core.prefetch.OrderedPrefetch;
import io.chunkwise.core.source.UntimedOutput;
import io.chunkwise.expression.vector.VectorRow;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.grid.BlockLoader;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.source.reader.AnalysisRun;
import io.chunkwise.ndarray.source.reader.BlockConsumer;
import io.chunkwise.ndarray.source.split.ChangeGuard;
import io.chunkwise.ndarray.source.split.ScanSplit;

import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.ThrowingConsumer;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;

/**
 * Computes expressions or an aggregate for blocks of {@link ScanPart}s. It keeps the last dataset
 * open. Not thread-safe.
 */
final class ScanPartReader implements Closeable {

    private final ScanSpec scan;
    private final Storage storage = new Storage();
    private final LongAdder chunksRead = new LongAdder();
    private final ByteBudget budget;
    private final AnalysisRun run;
    private final OrderedPrefetch<Block> prefetch;
    private @Nullable OpenDataset open;

    /** Receives the values of one block, batch by batch in the dataset's C order. */
    interface BlockValues {

        /**
         * @param values a vector for each expression, valid only during the call
         * @param first the number in the block of the batch's first cell
         */
        void add(VectorRow values, int first);

        void finish() throws IOException;
    }

    private record OpenDataset(
            ScanPart part,
            BlockLoader loader,
            BlockConsumer consumer,
            ByteBudget.Lease cache,
            boolean remote) {}

    ScanPartReader(BlockInput input, ScanSpec scan, ClassLoader classes, SpillFolder scratch) {
        this.scan = scan;
        this.budget = new ByteBudget(input.settings().budgetBytes());
        this.run = new AnalysisRun(requireNonNull(scan.analysis()), budget, classes, scratch);
        this.prefetch =
                new OrderedPrefetch<>(
                        input.sink().path().getName(), input.settings().concurrency(), budget);
    }

    /** The scan of an entry's one dataset, or null if it has no rows for the table. */
    static @Nullable ScanPlan plan(Storage storage, ScanSpec scan, Entry entry) throws IOException {
        Store store = scan.table().open(storage, entry);
        if (store != null && store.isContainer()) {
            throw new IOException(entry.path() + " is a store of many datasets");
        }
        Grid grid =
                store == null
                        ? null
                        : scan.table()
                                .bind(
                                        storage,
                                        entry,
                                        requireNonNull(store.open(0)),
                                        /* inContainer= */ false);
        return grid == null ? null : ScanPlan.of(storage, grid, scan);
    }

    /**
     * Computes the scan's expressions.
     *
     * @param blocks from {@link ScanPart#blocks}
     */
    void read(ScanPart part, List<Box> blocks, Function<Box, BlockValues> receivers)
            throws IOException {
        load(
                part,
                blocks,
                (box, consume) -> {
                    BlockValues receiver = receivers.apply(box);
                    int[] cells = {0};
                    consume.accept(
                            row -> {
                                VectorRow batch = (VectorRow) row;
                                receiver.add(batch, cells[0]);
                                cells[0] += batch.vector(0).size;
                            });
                    receiver.finish();
                });
    }

    /** Adds some blocks to the scan's aggregate. */
    void gather(ScanPart part, List<Box> blocks) throws IOException {
        load(part, blocks, (box, consume) -> consume.accept(row -> {}));
    }

    /** Hands over a row for each group that was gathered, and starts afresh. */
    void takeGroups(Consumer<RowData> groups) {
        run.flush((UntimedOutput<RowData>) groups::accept);
    }

    /**
     * Visits a loaded block. Calling {@code consume} runs the scan on the block, and sends its rows
     * to the given consumer.
     */
    @FunctionalInterface
    private interface BlockVisitor {
        void visit(Box box, ThrowingConsumer<Consumer<RowData>, IOException> consume)
                throws IOException;
    }

    private void load(ScanPart part, List<Box> blocks, BlockVisitor visitor) throws IOException {
        OpenDataset dataset = open(part);
        Iterator<Box> unread = blocks.stream().map(part::inDataset).iterator();
        prefetch.add(
                () -> {
                    if (!unread.hasNext()) {
                        return null;
                    }
                    Box cells = unread.next();
                    return dataset.consumer()
                            .complete(dataset.loader().piece(cells, dataset.remote()), cells);
                });
        try {
            for (Box box : blocks) {
                Block block = requireNonNull(prefetch.take());
                visitor.visit(
                        box,
                        rows -> {
                            for (long done = 0; done < box.size(); ) {
                                done +=
                                        dataset.consumer()
                                                .consume(
                                                        block,
                                                        done,
                                                        Integer.MAX_VALUE,
                                                        (UntimedOutput<RowData>) rows::accept);
                            }
                        });
            }
            // Taking once more releases the last block's memory.
            checkState(prefetch.take() == null);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while reading blocks");
        }
    }

    /** Fails if any data has changed since the job was planned. */
    void confirmReads() throws IOException {
        storage.confirmReads();
    }

    @Override
    public void close() throws IOException {
        prefetch.close();
        storage.abandonChecks();
        closeDataset();
        run.close();
    }

    @SuppressWarnings("ReferenceEquality") // Parts hold arrays.
    private OpenDataset open(ScanPart part) throws IOException {
        if (open == null || open.part() != part) {
            closeDataset();
            Entry entry =
                    SimpleVersionedSerialization.readVersionAndDeSerialize(
                                    ScanSplit.SERIALIZER, part.pinned())
                            .slices()
                            .get(0)
                            .entry();
            Storage guarded = ChangeGuard.guardedStorage(storage, scan.table(), entry);
            ScanPlan plan = requireNonNull(plan(guarded, scan, entry));
            plan.requireReadable();
            BlockLoader loader = plan.loader(guarded, budget.size() / 4, chunksRead);
            open =
                    new OpenDataset(
                            part,
                            loader,
                            run.open(plan, guarded, storage, chunksRead),
                            budget.reserve(loader.cacheBytes()),
                            Storage.isRemote(entry.path()));
        }
        return open;
    }

    private void closeDataset() {
        if (open != null) {
            open.cache().close();
            open.consumer().close();
            open = null;
        }
    }
}
