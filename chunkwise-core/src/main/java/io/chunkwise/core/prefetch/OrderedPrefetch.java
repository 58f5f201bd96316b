package io.chunkwise.core.prefetch;

import io.chunkwise.core.memory.ByteBudget;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * Loads up to N pieces at once under a budget, and delivers them in order.
 *
 * <p>A piece is <i>admitted</i> when it gets its lease from the budget. Pieces are admitted in
 * order too, so a later piece never holds the bytes that an earlier one needs. A piece with a
 * {@link Piece#fetch} step is first admitted at its stored size, and only if that leaves room to
 * load it and each earlier piece. The public methods belong to one consumer thread.
 */
@Internal
public final class OrderedPrefetch<T extends Piece.Content> implements AutoCloseable {

    /** Pieces that hold no data still take heap while they queue. */
    private static final long BYTES_PER_PIECE = 512;

    private final ByteBudget budget;
    private final List<Thread> workers = new ArrayList<>();

    /** Held by the one worker that is making and admitting the next piece. */
    private final ReentrantLock admission = new ReentrantLock();

    private final Object lock = new Object();
    private final Deque<Piece.Sequence<T>> sequences = new ArrayDeque<>();
    private final Deque<Slot> slots = new ArrayDeque<>();
    private CompletableFuture<Void> changed = new CompletableFuture<>();
    private boolean consumerFoundNoSlot;
    private volatile boolean closed;

    private @Nullable Slot deliveredSlot;

    public OrderedPrefetch(String name, int concurrency, ByteBudget budget) {
        checkArgument(concurrency > 0, "Concurrency must be positive, but is %s.", concurrency);
        this.budget = budget;
        for (int i = 1; i <= concurrency; i++) {
            Thread worker = new Thread(this::work, "chunkwise-prefetch-" + i + " " + name);
            worker.setDaemon(true);
            workers.add(worker);
        }
        workers.forEach(Thread::start);
    }

    /** Queues the pieces behind all earlier ones. */
    public void add(Piece.Sequence<T> sequence) {
        synchronized (lock) {
            sequences.add(sequence);
            lock.notifyAll();
        }
    }

    /** Whether every piece added so far has started to load. */
    public boolean hasStartedAll() {
        synchronized (lock) {
            return sequences.isEmpty();
        }
    }

    /**
     * Releases the content delivered before, and returns the next, or null if it is not ready.
     *
     * @throws IOException if making or loading the next piece failed
     */
    public @Nullable T poll() throws IOException {
        releaseDelivered();
        boolean newlyAwaited = false;
        synchronized (lock) {
            if (changed.isDone()) {
                changed = new CompletableFuture<>();
            }
            Slot head = slots.peek();
            consumerFoundNoSlot = head == null;
            if (head != null && head.isDone()) {
                deliveredSlot = slots.remove();
                return head.content();
            }
            if (head != null && !head.awaited) {
                head.awaited = true;
                newlyAwaited = !head.loading;
            }
        }
        if (newlyAwaited) {
            budget.recheck();
        }
        return null;
    }

    /** Like {@link #poll}, but waits. Returns null once all that was added has been delivered. */
    public @Nullable T take() throws IOException, InterruptedException {
        T content;
        while ((content = poll()) == null) {
            synchronized (lock) {
                if (slots.isEmpty() && sequences.isEmpty()) {
                    return null;
                }
                while (!changed.isDone()) {
                    lock.wait();
                }
            }
        }
        return content;
    }

    /** Completes when {@link #poll} or {@link #hasStartedAll} may give a new answer. */
    public CompletableFuture<Void> changed() {
        synchronized (lock) {
            return changed;
        }
    }

    /** Stops the workers, waits for them, and credits every byte. */
    @Override
    public void close() {
        closed = true;
        workers.forEach(Thread::interrupt);
        // A cancelled task is interrupted, and must still leave nothing behind.
        boolean interrupted = false;
        for (Thread worker : workers) {
            while (worker.isAlive()) {
                try {
                    worker.join();
                } catch (InterruptedException e) {
                    interrupted = true;
                    worker.interrupt();
                }
            }
        }
        releaseDelivered();
        slots.forEach(Slot::release);
        slots.clear();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void releaseDelivered() {
        if (deliveredSlot != null) {
            deliveredSlot.release();
            deliveredSlot = null;
        }
    }

    private void work() {
        while (!closed) {
            Slot slot = new Slot();
            try {
                Piece<T> piece = admitNext(slot);
                if (!slot.loading) {
                    piece.fetch();
                    awaitTurn(slot);
                    admitLoad(slot);
                }
                T content = piece.load();
                requireNonNull(slot.lease).resize(content.heldBytes() + BYTES_PER_PIECE);
                slot.releaseFetchLease();
                publish(() -> slot.content = content);
            } catch (Throwable failure) {
                // Errors too: a worker that died silently would leave the consumer waiting.
                publish(() -> slot.failure = failure);
                return;
            }
        }
    }

    /** Queues the slot, even on failure, so that the consumer meets the failure in order. */
    private Piece<T> admitNext(Slot slot) throws IOException, InterruptedException {
        admission.lockInterruptibly();
        try {
            Piece<T> piece;
            try {
                piece = nextPiece();
                slot.peakBytes = piece.peakBytes() + BYTES_PER_PIECE;
            } finally {
                enqueue(slot);
            }
            long roomForEarlierPieces = largestLoadBefore(slot);
            if (piece.fetchBytes() > 0) {
                slot.fetchLease =
                        budget.acquireAhead(
                                piece.fetchBytes(),
                                Math.max(roomForEarlierPieces, slot.peakBytes),
                                slot::isAwaited);
            } else if (roomForEarlierPieces > 0) {
                slot.lease =
                        budget.acquireAhead(slot.peakBytes, roomForEarlierPieces, slot::isAwaited);
            }
            if (slot.fetchLease == null) {
                admitLoad(slot);
            }
            return piece;
        } finally {
            admission.unlock();
        }
    }

    private void enqueue(Slot slot) {
        synchronized (lock) {
            slot.awaited = consumerFoundNoSlot;
            consumerFoundNoSlot = false;
            slots.add(slot);
        }
    }

    /**
     * The largest peak among the earlier pieces that are not loading yet, or 0 if there are none.
     * That much room must stay free for them.
     */
    private long largestLoadBefore(Slot slot) {
        synchronized (lock) {
            return slots.stream()
                    .takeWhile(earlier -> earlier != slot)
                    .filter(earlier -> !earlier.loading)
                    .mapToLong(earlier -> earlier.peakBytes)
                    .max()
                    .orElse(0);
        }
    }

    private void awaitTurn(Slot slot) throws InterruptedException {
        synchronized (lock) {
            while (largestLoadBefore(slot) > 0) {
                lock.wait();
            }
        }
    }

    private void admitLoad(Slot slot) throws InterruptedException {
        if (slot.lease == null) {
            slot.lease = budget.acquire(slot.peakBytes, slot::isAwaited);
        }
        synchronized (lock) {
            slot.loading = true;
            if (slot.fetchLease != null) {
                lock.notifyAll();
            }
        }
    }

    private Piece<T> nextPiece() throws IOException, InterruptedException {
        while (true) {
            Piece.Sequence<T> sequence;
            synchronized (lock) {
                while (sequences.isEmpty() && !closed) {
                    lock.wait();
                }
                if (closed) {
                    throw new InterruptedException();
                }
                sequence = sequences.element();
            }
            Piece<T> piece = sequence.next();
            if (piece != null) {
                return piece;
            }
            publish(sequences::remove);
        }
    }

    private void publish(Runnable change) {
        synchronized (lock) {
            change.run();
            changed.complete(null);
            lock.notifyAll();
        }
    }

    /** A piece's place in the order of delivery, with its leases and its outcome. */
    private final class Slot {
        long peakBytes;
        ByteBudget.@Nullable Lease fetchLease;
        ByteBudget.@Nullable Lease lease;
        volatile boolean awaited;
        boolean loading;
        @Nullable T content;
        @Nullable Throwable failure;

        boolean isAwaited() {
            return awaited;
        }

        void releaseFetchLease() {
            if (fetchLease != null) {
                fetchLease.close();
            }
        }

        boolean isDone() {
            return content != null || failure != null;
        }

        T content() throws IOException {
            if (failure != null) {
                ExceptionUtils.rethrowIOException(failure);
            }
            return requireNonNull(content);
        }

        void release() {
            releaseFetchLease();
            if (content != null) {
                content.close();
            }
            if (lease != null) {
                lease.close();
            }
        }
    }
}
