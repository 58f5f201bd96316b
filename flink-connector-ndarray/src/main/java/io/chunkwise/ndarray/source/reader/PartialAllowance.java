package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.memory.HeapShare;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * How much memory one reader's partial results may take. It is generous, and more so while few
 * readers run in the JVM. If a map's groups do not all fit, each time step emits them again, and
 * every cell becomes a row.
 */
final class PartialAllowance implements AutoCloseable {

    private static final int MOST_BUDGETS = 4;

    private static final Set<PartialAllowance> OPEN_IN_JVM = ConcurrentHashMap.newKeySet();

    private final Set<PartialAllowance> open;
    private final long most;
    private final long assured = HeapShare.PARTIAL_RESULTS.bytes();
    private final long shared = HeapShare.SHARED_PARTIAL_RESULTS.bytes();

    PartialAllowance(long budgetBytes) {
        this(budgetBytes, OPEN_IN_JVM);
    }

    /**
     * @param open the allowances that share the heap
     */
    PartialAllowance(long budgetBytes, Set<PartialAllowance> open) {
        this.open = open;
        this.most = MOST_BUDGETS * Math.min(budgetBytes, HeapShare.wholeHeap());
        open.add(this);
    }

    /** The answer can change when another reader starts. */
    boolean isExceededBy(long bytes) {
        return bytes > most || (bytes > assured && bytes * open.size() > shared);
    }

    @Override
    public void close() {
        open.remove(this);
    }
}
