package io.chunkwise.index.sink;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.LoserTree;
import io.chunkwise.core.merge.PairCursor;
import io.chunkwise.core.merge.PairSort;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.index.dataset.ExclusiveAppend;
import io.chunkwise.index.dataset.RowAddresses;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.function.FunctionUtils;

import org.lance.Fragment;
import org.lance.FragmentMetadata;
import org.lance.operation.Update;

import java.io.Closeable;
import java.io.IOException;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The rows that one transaction deletes from a version, and the deletion files that say so. */
final class Deletions implements Closeable {

    /** Each fragment costs a read and a write, which on an object store mostly wait. */
    private static final int THREADS = 8;

    private static final int FEWEST_EXPECTED = 1 << 14;

    /**
     * The name of the {@link ExclusiveAppend} claim. All sink commits that change rows share it and
     * so conflict, which keeps two sinks from inserting one key at the same time.
     */
    private static final String CLAIM = "changes";

    private final Snapshot snapshot;
    private final PairSort addresses;
    private boolean empty = true;

    /**
     * @param remainder the fragment with its new deletion file, or none if it has no rows left
     */
    private record Outcome(int fragment, Optional<FragmentMetadata> remainder) {}

    /** Receives the offsets of the addresses that lie in one fragment. */
    @FunctionalInterface
    interface FragmentAction {
        void accept(int fragment, BitSet offsets) throws IOException;
    }

    Deletions(Snapshot snapshot, ByteBudget budget, SpillFolder spills, long expected) {
        this.snapshot = snapshot;
        this.addresses = new PairSort(budget, spills, Math.max(FEWEST_EXPECTED, expected));
    }

    static void forEachFragment(PairSort addresses, FragmentAction action) throws IOException {
        LoserTree<PairCursor> sorted = addresses.sorted();
        for (PairCursor next = sorted.next(); next != null; ) {
            int fragment = RowAddresses.fragment(next.prefix());
            BitSet offsets = new BitSet();
            for (;
                    next != null && RowAddresses.fragment(next.prefix()) == fragment;
                    next = sorted.next()) {
                offsets.set(RowAddresses.offset(next.prefix()));
            }
            action.accept(fragment, offsets);
        }
    }

    /** Marks a live row for deletion. Adding a row twice is harmless. */
    void add(long address) throws IOException {
        addresses.add(address, 0);
        empty = false;
    }

    boolean isEmpty() {
        return empty;
    }

    /** Writes the deletion files, and returns the update that also adds these fragments. */
    Update toUpdate(List<FragmentMetadata> added) throws IOException {
        List<Long> removed = new ArrayList<>(ExclusiveAppend.of(CLAIM, added).removedFragmentIds());
        List<FragmentMetadata> updated = new ArrayList<>();
        for (Outcome outcome : writeFiles()) {
            outcome.remainder()
                    .ifPresentOrElse(updated::add, () -> removed.add((long) outcome.fragment()));
        }
        return Update.builder()
                .newFragments(added)
                .updatedFragments(updated)
                .removedFragmentIds(removed)
                .build();
    }

    @Override
    public void close() throws IOException {
        addresses.close();
    }

    private List<Outcome> writeFiles() throws IOException {
        List<CompletableFuture<Outcome>> writes = new ArrayList<>();
        ExecutorService threads =
                Executors.newFixedThreadPool(
                        THREADS, new ExecutorThreadFactory("chunkwise-deletions"));
        try {
            forEachFragment(
                    addresses,
                    (fragment, offsets) -> {
                        if (writes.size() >= 2 * THREADS) {
                            writes.get(writes.size() - 2 * THREADS).join();
                        }
                        writes.add(
                                CompletableFuture.supplyAsync(
                                        FunctionUtils.uncheckedSupplier(
                                                () -> writeFile(fragment, offsets)),
                                        threads));
                    });
            return writes.stream().map(CompletableFuture::join).toList();
        } catch (CompletionException e) {
            throw ExceptionUtils.findThrowable(e, IOException.class).orElseThrow(() -> e);
        } finally {
            threads.shutdown();
            // Waits for all writes, because the caller is about to close the snapshot that they
            // use.
            writes.forEach(write -> write.handle((outcome, failure) -> true).join());
        }
    }

    private Outcome writeFile(int id, BitSet offsets) throws IOException {
        FragmentMetadata fragment = snapshot.fragment(id);
        if (offsets.cardinality() == fragment.getNumRows()) {
            return new Outcome(id, Optional.empty());
        }
        int[] rows = offsets.stream().toArray();
        // A list of boxed numbers would take five times the memory.
        List<Integer> view =
                new AbstractList<>() {
                    @Override
                    public Integer get(int index) {
                        return rows[index];
                    }

                    @Override
                    public int size() {
                        return rows.length;
                    }
                };
        return new Outcome(
                id,
                snapshot.call(
                        "delete rows of",
                        dataset ->
                                Optional.ofNullable(
                                        new Fragment(dataset, fragment).deleteRows(view))));
    }
}
