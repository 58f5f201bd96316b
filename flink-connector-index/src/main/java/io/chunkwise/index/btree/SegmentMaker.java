package io.chunkwise.index.btree;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.Cursor;
import io.chunkwise.core.merge.KWayMerge;
import io.chunkwise.core.merge.LoserTree;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.index.dataset.FragmentScan;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.Window;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.function.LongUnaryOperator;

/** Makes a segment from fragments or from other segments, all under one budget. */
@Internal
public final class SegmentMaker {

    /**
     * A build divides its budget into this many shares. Reading and writing get one each, and the
     * sort gets the rest.
     */
    private static final int TRANSFER_SHARES = 8;

    /** The smallest budget for one input of a merge, which is four pages of numeric keys. */
    private static final long SMALLEST_SHARE_BYTES = 256 << 10;

    /** Limits the inputs that are merged at once, since each input has a thread. */
    private static final int LARGEST_FAN_IN = 64;

    private final KeyType keyType;
    private final int pageRows;
    private final ByteBudget budget;
    private final SpillFolder spills;

    /** A segment to read, and the mapping to its rows' current addresses. */
    public record Input(UUID segment, RowMapping rows) {}

    public SegmentMaker(KeyType keyType, int pageRows, ByteBudget budget, SpillFolder spills) {
        this.keyType = keyType;
        this.pageRows = pageRows;
        this.budget = budget;
        this.spills = spills;
    }

    /** Sorts the keys of the fragments' live rows, and returns their number. */
    public long build(
            Snapshot snapshot,
            String column,
            List<Integer> fragments,
            Runnable onRead,
            LanceLocation folder)
            throws IOException, InterruptedException {
        ByteBudget reads = budget.share(budget.size() / TRANSFER_SHARES);
        ByteBudget writes = budget.share(budget.size() / TRANSFER_SHARES);
        Piece.Sequence<Window> plan =
                keysOf(snapshot, column, fragments, WindowCursor.windowBytes(reads), onRead);
        try (EntrySort sort =
                        EntrySort.of(
                                keyType,
                                snapshot.rowCount(fragments),
                                budget.share(sortBytes(budget.size())),
                                spills);
                SegmentWriter writer = new SegmentWriter(folder, keyType, pageRows, writes)) {
            try (EntryCursor entries =
                    new WindowCursor(
                            plan, keyType, LongUnaryOperator.identity(), reads, () -> {})) {
                while (entries.advance()) {
                    if (entries.key.isNull()) {
                        // NULLs come first, in any order.
                        writer.add(entries.key, entries.address);
                    } else {
                        sort.add(entries.key, entries.address);
                    }
                }
            }
            sort.drainTo(writer);
            return writer.finish();
        }
    }

    /** About how many rows a build sorts without spilling. */
    public static long rowsInMemory(KeyType keyType, long budgetBytes) {
        return sortBytes(budgetBytes) / EntrySort.entryBytes(keyType);
    }

    /**
     * Streams segments into one, and returns the number of its entries. With a single input whose
     * rows have moved, this is a remap: the keys stay and their addresses change. The budget is
     * split before anything is read, so an input that is not being drained cannot take the bytes of
     * the input that is.
     */
    public long merge(
            SegmentPages.Store<SegmentFile> store, List<Input> inputs, LanceLocation folder)
            throws IOException, InterruptedException {
        List<ByteBudget> halves = budget.split(2);
        ByteBudget output = halves.get(1);
        long carried = Math.min(LARGEST_FAN_IN, halves.get(0).size() / SMALLEST_SHARE_BYTES);
        int fanIn = (int) Math.max(2, Math.min(inputs.size(), carried));
        Deque<ByteBudget> freeShares = new ArrayDeque<>(halves.get(0).split(fanIn));
        List<Cursor.Opener<EntryCursor>> runs = new ArrayList<>();
        for (Input input : inputs) {
            runs.add(
                    () -> {
                        SegmentFile file = store.open(input.segment());
                        ByteBudget share = freeShares.remove();
                        return WindowCursor.scan(
                                file, keyType, input.rows(), share, () -> freeShares.add(share));
                    });
        }
        try (ByteBudget.Lease mappings =
                        output.reserve(
                                inputs.stream().mapToLong(input -> input.rows().bytes()).sum());
                KWayMerge<EntryCursor> merge =
                        new KWayMerge<>(
                                EntryCursor.ORDER, fanIn, spills, new EntryFiles(freeShares));
                LoserTree<EntryCursor> entries = merge.open(runs);
                SegmentWriter writer = new SegmentWriter(folder, keyType, pageRows, output)) {
            for (EntryCursor entry = entries.next(); entry != null; entry = entries.next()) {
                writer.add(entry.key, entry.address);
            }
            return writer.finish();
        }
    }

    private static long sortBytes(long budgetBytes) {
        return budgetBytes - 2 * (budgetBytes / TRANSFER_SHARES);
    }

    private static Piece.Sequence<Window> keysOf(
            Snapshot snapshot,
            String column,
            List<Integer> fragments,
            long windowBytes,
            Runnable onRead) {
        Piece.Sequence<Window> windows =
                FragmentScan.concat(
                        fragments,
                        fragment ->
                                new FragmentScan(snapshot, fragment, List.of(column), windowBytes)
                                        .withRowIds());
        return () -> {
            Piece<Window> window = windows.next();
            if (window != null) {
                onRead.run();
            }
            return window;
        };
    }
}
