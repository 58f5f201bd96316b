package io.chunkwise.core.sink;

import io.chunkwise.core.memory.ByteBudget;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Runs a writer's encoding and I/O in order on one background thread. While the budget is full,
 * {@link #acquire} blocks the task thread, which is Flink's backpressure; so a checkpoint has at
 * most one budget to {@link #flush}. All methods belong to the task thread.
 */
@Internal
public final class WriteBehind implements AutoCloseable {

    /** One step of writing. */
    public interface Write {

        /** Runs on the background thread, unless an earlier write failed or the writer closed. */
        void run() throws IOException, InterruptedException;

        /** Frees the buffers. Runs once, whether or not {@link #run} did. */
        default void release() {}
    }

    private final ByteBudget budget;
    private final ExecutorService thread;
    private final Deque<CompletableFuture<Void>> pendingWrites = new ArrayDeque<>();
    private volatile @Nullable Throwable failure;
    private volatile boolean closed;

    public WriteBehind(String name, ByteBudget budget) {
        this.budget = budget;
        this.thread =
                Executors.newSingleThreadExecutor(
                        task -> {
                            Thread worker = new Thread(task, "chunkwise-write " + name);
                            worker.setDaemon(true);
                            return worker;
                        });
    }

    /**
     * Debits the bytes of a buffer that is about to be filled, waiting for earlier writes to make
     * room. With no write left to wait for, it goes over budget rather than deadlock.
     *
     * @throws IOException if an earlier write failed
     */
    public ByteBudget.Lease acquire(long bytes) throws IOException, InterruptedException {
        while (true) {
            forgetFinished();
            ByteBudget.Lease lease = budget.tryAcquire(bytes);
            if (lease != null) {
                return lease;
            }
            // Readers may have taken the JVM's whole cap. The task may then still fill one buffer
            // while one write runs, if this writer's own budget has room.
            boolean overlaps =
                    pendingWrites.size() == 1 && budget.inFlight() + bytes <= budget.size();
            if (pendingWrites.isEmpty() || overlaps) {
                return budget.reserve(bytes);
            }
            awaitOldest();
        }
    }

    /** Queues a write behind all earlier ones, and closes the lease after it. Never blocks. */
    public void submit(ByteBudget.Lease lease, Write write) {
        pendingWrites.add(CompletableFuture.runAsync(() -> perform(lease, write), thread));
    }

    /** Waits for every write, and throws the first failure. */
    public void flush() throws IOException, InterruptedException {
        while (!pendingWrites.isEmpty()) {
            awaitOldest();
        }
        forgetFinished();
    }

    /** Drops the queued writes, interrupts and awaits the running one, and credits every byte. */
    @Override
    public void close() {
        closed = true;
        List<Runnable> queued = thread.shutdownNow();
        queued.forEach(Runnable::run);
        // Not interruptible: the caller is about to free what the running write uses.
        pendingWrites.forEach(CompletableFuture::join);
        pendingWrites.clear();
    }

    private void perform(ByteBudget.Lease lease, Write write) {
        try (lease;
                AutoCloseable buffers = write::release) {
            if (failure == null && !closed) {
                write.run();
            }
        } catch (Throwable thrown) {
            // Errors too: the task thread must not commit what was never written.
            if (failure == null) {
                failure = thrown;
            }
        }
    }

    private void awaitOldest() throws IOException, InterruptedException {
        try {
            pendingWrites.element().get();
        } catch (ExecutionException e) {
            throw new IOException(e);
        }
        forgetFinished();
    }

    private void forgetFinished() throws IOException {
        pendingWrites.removeIf(CompletableFuture::isDone);
        if (failure != null) {
            ExceptionUtils.rethrowIOException(failure);
        }
    }
}
