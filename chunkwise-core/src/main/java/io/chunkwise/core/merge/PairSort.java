package io.chunkwise.core.merge;

import io.chunkwise.core.memory.ByteBudget;

import org.apache.flink.annotation.Internal;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * An {@link ExternalSort} of signed keys with a number beside each. A pair takes a quarter of the
 * memory that it would as a record. One instance sorts once, on one thread at a time.
 */
@Internal
public final class PairSort implements Closeable {

    public static final int PAIR_BYTES = 2 * Long.BYTES;

    private static final int FEWEST_RUN_PAIRS = 1 << 10;
    private static final int MOST_RUN_PAIRS = 1 << 20;

    /**
     * The budget holds this many runs. The room of one of them is the radix sort's working space.
     */
    private static final int RUNS_PER_BUDGET = 8;

    private final ByteBudget budget;

    private final int runPairs;

    private final ByteBudget.Lease radixLease;
    private final List<ByteBudget.Lease> leases = new ArrayList<>();
    private final List<PairCursor> runsInMemory = new ArrayList<>();
    private final SpilledRuns<PairCursor> spilledRuns;

    private RadixSort radix;
    private long[] keys = {};
    private long[] values = {};
    private int count;

    /**
     * @param expected about how many pairs will come, so that a few need little memory
     */
    public PairSort(ByteBudget budget, SpillFolder folder, long expected) {
        long affordablePairs =
                Math.min(MOST_RUN_PAIRS, budget.size() / RUNS_PER_BUDGET / PAIR_BYTES);
        this.budget = budget;
        this.spilledRuns = new SpilledRuns<>(folder, new PairFiles());
        this.runPairs = (int) Math.max(FEWEST_RUN_PAIRS, Math.min(expected, affordablePairs));
        this.radixLease = budget.reserve(runBytes());
        this.radix = new RadixSort(runPairs);
    }

    public void add(long key, long value) throws IOException {
        if (count == keys.length) {
            endRun();
            startRun();
        }
        keys[count] = key;
        values[count++] = value;
    }

    /** Ends the input. The result is valid until this sort is closed, which also closes it. */
    public LoserTree<PairCursor> sorted() throws IOException {
        endRun();
        radix = new RadixSort(0);
        radixLease.close();
        if (spilledRuns.isEmpty()) {
            return new LoserTree<>(runsInMemory, null);
        }
        spill();
        return spilledRuns.merge(null, budget, PairFiles.READER_BYTES);
    }

    @Override
    public void close() throws IOException {
        release();
        radixLease.close();
        spilledRuns.close();
    }

    private long runBytes() {
        return (long) runPairs * PAIR_BYTES;
    }

    private void startRun() throws IOException {
        ByteBudget.Lease lease = budget.tryAcquire(runBytes());
        if (lease == null) {
            spill();
            lease = budget.reserve(runBytes());
        }
        leases.add(lease);
        keys = new long[runPairs];
        values = new long[runPairs];
    }

    private void endRun() {
        if (count > 0) {
            radix.sort(keys, values, 0, count);
            runsInMemory.add(new PairCursor(keys, values, count));
            count = 0;
        }
    }

    private void spill() throws IOException {
        if (!runsInMemory.isEmpty()) {
            spilledRuns.add(new LoserTree<>(runsInMemory, null));
        }
        release();
    }

    private void release() {
        keys = new long[0];
        values = new long[0];
        runsInMemory.clear();
        leases.forEach(ByteBudget.Lease::close);
        leases.clear();
    }
}
