package io.chunkwise.index.btree;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.Cursor;
import io.chunkwise.core.merge.ExternalSort;
import io.chunkwise.core.merge.KWayMerge;
import io.chunkwise.core.merge.LoserTree;
import io.chunkwise.core.merge.RecordCursor;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.index.dataset.FragmentScan;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.Window;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import java.util.function.LongUnaryOperator;

/** Makes a segment from fragments or from other segments, all under one budget. */
@Internal
public final class SegmentMaker {

    /** Four pages of numbers. */
    private static final long SMALLEST_SHARE_BYTES = 256 << 10;

    /** Each input has a thread. */
    private static final int LARGEST_FAN_IN = 64;

    private final KeyType keys;
    private final int pageRows;
    private final ByteBudget budget;
    private final SpillFolder spills;

    /** A segment to read, and where its rows are now. */
    public record Input(UUID segment, RowMapping rows) {}

    public SegmentMaker(KeyType keys, int pageRows, ByteBudget budget, SpillFolder spills) {
        this.keys = keys;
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
        List<ByteBudget> halves = budget.split(2);
        // Reading ends before writing starts, so they have the same half.
        ByteBudget transfers = halves.get(1);
        try (ExternalSort sort = new ExternalSort(halves.get(0), spills)) {
            Key address = new Key();
            Piece.Sequence<Window> plan =
                    keysOf(
                            snapshot,
                            column,
                            fragments,
                            WindowCursor.windowBytes(transfers),
                            onRead);
            try (EntryCursor entries =
                    new WindowCursor(
                            plan, keys, LongUnaryOperator.identity(), transfers, () -> {})) {
                while (entries.advance()) {
                    address.setWord(0, entries.address);
                    sort.add(entries.key.array, entries.key.length, address.array, 0, Long.BYTES);
                }
            }
            try (SegmentWriter writer = new SegmentWriter(folder, keys, pageRows, transfers)) {
                LoserTree<RecordCursor> sorted = sort.sorted();
                Key key = new Key();
                for (RecordCursor record = sorted.next(); record != null; record = sorted.next()) {
                    key.array = record.array();
                    key.offset = record.keyOffset();
                    key.length = record.keyLength();
                    address.array = key.array;
                    address.offset = key.offset + key.length;
                    writer.add(key, address.word(0));
                }
                return writer.finish();
            }
        }
    }

    /**
     * Streams segments into one, and returns the number of its entries. With a single input whose
     * rows have moved, this is a remap. The budget is split before anything is read, so an input
     * that is not being drained cannot take the bytes of the one that is.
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
                                file, keys, input.rows(), share, () -> freeShares.add(share));
                    });
        }
        try (ByteBudget.Lease mappings =
                        output.reserve(
                                inputs.stream().mapToLong(input -> input.rows().bytes()).sum());
                KWayMerge<EntryCursor> merge =
                        new KWayMerge<>(
                                EntryCursor.ORDER, fanIn, spills, new EntryFiles(freeShares));
                LoserTree<EntryCursor> entries = merge.open(runs);
                SegmentWriter writer = new SegmentWriter(folder, keys, pageRows, output)) {
            for (EntryCursor entry = entries.next(); entry != null; entry = entries.next()) {
                writer.add(entry.key, entry.address);
            }
            return writer.finish();
        }
    }

    private static Piece.Sequence<Window> keysOf(
            Snapshot snapshot,
            String column,
            List<Integer> fragments,
            long windowBytes,
            Runnable onRead) {
        Iterator<Integer> remaining = fragments.iterator();
        return new Piece.Sequence<>() {
            private Piece.Sequence<Window> current = () -> null;

            @Override
            public @Nullable Piece<Window> next() throws IOException {
                Piece<Window> window = current.next();
                while (window == null && remaining.hasNext()) {
                    current =
                            new FragmentScan(
                                            snapshot,
                                            remaining.next(),
                                            List.of(column),
                                            windowBytes)
                                    .withRowIds();
                    window = current.next();
                }
                if (window != null) {
                    onRead.run();
                }
                return window;
            }
        };
    }
}
