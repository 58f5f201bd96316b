package io.chunkwise.core.memory;

import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * A limit on the bytes that one reader or writer has in flight.
 *
 * <ol>
 *   <li>Before it fills a buffer, a thread acquires a {@link Lease} for the bytes that it expects.
 *       It waits until they fit in this budget and under the JVM's {@link MemoryCap}.
 *   <li>Once it knows what it really holds, it resizes the lease.
 *   <li>Whoever lets go of the buffer closes the lease, also on failure and cancellation.
 * </ol>
 *
 * <p>The budget assumes that a consumer lets go of what it has been handed without waiting for more
 * room. So the limit is soft in one case: a request that the consumer is waiting for, called an
 * <i>awaited</i> request, is admitted over budget, and nothing deadlocks. All methods are
 * thread-safe.
 */
@Internal
public final class ByteBudget {

    private static final long RECHECK_MILLIS = 200;

    private final MemoryCap cap;
    private final @Nullable ByteBudget parent;
    private final long size;

    private long inFlight;
    private long peak;
    private long bypasses;

    /** A budget that shares this JVM's cap with all others. */
    public ByteBudget(long size) {
        this(size, MemoryCap.ofThisJvm());
    }

    public ByteBudget(long size, MemoryCap cap) {
        this(size, cap, null);
    }

    private ByteBudget(long size, MemoryCap cap, @Nullable ByteBudget parent) {
        checkArgument(size > 0, "A memory budget must be positive, but is %s bytes.", size);
        this.size = size;
        this.cap = cap;
        this.parent = parent;
    }

    /**
     * Divides this budget into equal shares that cannot take each other's bytes. This budget
     * reports their sum.
     */
    public List<ByteBudget> split(int shares) {
        checkArgument(shares > 0, "A budget cannot be split into %s shares.", shares);
        return Stream.generate(() -> share(size / shares)).limit(shares).toList();
    }

    /** Like {@link #split}, but makes one share of the given size. */
    public ByteBudget share(long bytes) {
        return new ByteBudget(Math.max(1, bytes), cap, this);
    }

    /** Debits the bytes if they fit now. */
    public @Nullable Lease tryAcquire(long bytes) {
        synchronized (cap) {
            return fits(bytes) ? new Lease(bytes, /* overdraft= */ false) : null;
        }
    }

    /**
     * Waits until the bytes fit, or until the consumer awaits them and the JVM's cap admits them.
     *
     * @param awaited whether the consumer can do nothing until this request is served. It is called
     *     under the budget's lock, so it must not block. Call {@link #recheck} when it turns true.
     */
    public Lease acquire(long bytes, BooleanSupplier awaited) throws InterruptedException {
        synchronized (cap) {
            while (!fits(bytes)) {
                if (awaited.getAsBoolean() && cap.admitsAwaited(bytes)) {
                    return bypass(bytes, cap.isOverdraft(bytes));
                }
                cap.wait(RECHECK_MILLIS);
            }
            return new Lease(bytes, /* overdraft= */ false);
        }
    }

    /**
     * Waits until the bytes fit with room to spare, and never goes over budget.
     *
     * @return null if the consumer starts to wait for the request before the bytes fit
     */
    public @Nullable Lease acquireAhead(long bytes, long spare, BooleanSupplier awaited)
            throws InterruptedException {
        synchronized (cap) {
            while (!awaited.getAsBoolean()) {
                if (fits(bytes + spare)) {
                    return new Lease(bytes, /* overdraft= */ false);
                }
                cap.wait(RECHECK_MILLIS);
            }
            return null;
        }
    }

    /**
     * Debits the bytes at once, even over budget. It is for memory without which the consumer
     * cannot work.
     */
    public Lease reserve(long bytes) {
        synchronized (cap) {
            return fits(bytes)
                    ? new Lease(bytes, /* overdraft= */ false)
                    : bypass(bytes, /* overdraft= */ false);
        }
    }

    /** Makes waiting requests ask again whether they are awaited. */
    public void recheck() {
        synchronized (cap) {
            cap.notifyAll();
        }
    }

    /**
     * Tells the JVM's other budgets that this budget's consumer is making progress, and so will
     * release its bytes.
     */
    public void noteProgress() {
        cap.noteProgress();
    }

    public long size() {
        return size;
    }

    public long inFlight() {
        synchronized (cap) {
            return inFlight;
        }
    }

    public long peak() {
        synchronized (cap) {
            return peak;
        }
    }

    /** How many requests were admitted although they did not fit. */
    public long bypasses() {
        synchronized (cap) {
            return bypasses;
        }
    }

    public void registerMetrics(MetricGroup metrics) {
        metrics.gauge("budgetBytes", this::size);
        metrics.gauge("bytesInFlight", this::inFlight);
        metrics.gauge("peakBytesInFlight", this::peak);
        metrics.gauge("budgetBypasses", this::bypasses);
    }

    private boolean fits(long bytes) {
        checkArgument(bytes >= 0, "A request cannot be for %s bytes.", bytes);
        return inFlight + bytes <= size && cap.fits(bytes);
    }

    private Lease bypass(long bytes, boolean overdraft) {
        for (ByteBudget budget = this; budget != null; budget = budget.parent) {
            budget.bypasses++;
        }
        return new Lease(bytes, overdraft);
    }

    private void add(long bytes, int overdraftChange) {
        for (ByteBudget budget = this; budget != null; budget = budget.parent) {
            budget.inFlight += bytes;
            budget.peak = Math.max(budget.peak, budget.inFlight);
        }
        cap.add(bytes, overdraftChange);
    }

    /** Debited bytes. Closing credits them; closing again does nothing. */
    public final class Lease implements AutoCloseable {

        private final int overdraft;
        private long bytes;
        private boolean closed;

        private Lease(long bytes, boolean overdraft) {
            this.bytes = bytes;
            this.overdraft = overdraft ? 1 : 0;
            add(bytes, this.overdraft);
        }

        /** Replaces the estimate with what is really held. Never blocks. */
        public void resize(long heldBytes) {
            synchronized (cap) {
                if (!closed) {
                    add(heldBytes - bytes, 0);
                    bytes = heldBytes;
                }
            }
        }

        @Override
        public void close() {
            synchronized (cap) {
                if (!closed) {
                    closed = true;
                    add(-bytes, -overdraft);
                }
            }
        }
    }
}
