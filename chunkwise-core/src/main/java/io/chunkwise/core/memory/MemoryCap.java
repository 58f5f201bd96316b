package io.chunkwise.core.memory;

import org.apache.flink.annotation.Internal;

import java.time.Duration;

/**
 * The limit on what all budgets in a JVM hold together, so that per-reader defaults stay safe with
 * many slots. Its monitor guards every budget under it.
 *
 * <p>An <i>overdraft</i> is a lease that a consumer was waiting for, and that took the total past
 * {@link HeapShare#AWAITED}.
 */
@Internal
public final class MemoryCap {

    private static final MemoryCap JVM =
            new MemoryCap(HeapShare.wholeHeap(), Duration.ofMinutes(1));

    private final long readAheadLimit;
    private final long awaitedLimit;
    private final long patienceNanos;

    private long inFlight;
    private int overdrafts;
    private volatile long lastProgressNanos = System.nanoTime();

    /**
     * @param patience how long an awaited request waits for an overdraft to end while no consumer
     *     makes progress. The overdraft's holder may itself be blocked on that request, as in a
     *     join.
     */
    public MemoryCap(long heapBytes, Duration patience) {
        this.readAheadLimit = HeapShare.READ_AHEAD.of(heapBytes);
        this.awaitedLimit = HeapShare.AWAITED.of(heapBytes);
        this.patienceNanos = patience.toNanos();
    }

    public static MemoryCap ofThisJvm() {
        return JVM;
    }

    public synchronized long inFlight() {
        return inFlight;
    }

    boolean fits(long bytes) {
        return inFlight + bytes <= readAheadLimit;
    }

    /** Whether a lease of these bytes would be an overdraft. */
    boolean isOverdraft(long bytes) {
        return inFlight + bytes > awaitedLimit;
    }

    /** Overdrafts take turns: two at once could exhaust the heap. */
    boolean admitsAwaited(long bytes) {
        return !isOverdraft(bytes)
                || overdrafts == 0
                || System.nanoTime() - lastProgressNanos > patienceNanos;
    }

    void add(long bytes, int overdraftChange) {
        inFlight += bytes;
        overdrafts += overdraftChange;
        noteProgress();
        if (bytes < 0 || overdraftChange < 0) {
            notifyAll();
        }
    }

    void noteProgress() {
        lastProgressNanos = System.nanoTime();
    }
}
