package io.chunkwise.ndarray.collection;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Threads that open datasets side by side, because opening one mostly waits for storage. */
@Internal
public final class Openers implements AutoCloseable {

    private static final int PLANNING_THREADS = 16;

    private final Queue<Thread> threads = new ConcurrentLinkedQueue<>();
    private final ExecutorService pool;

    /** Work on one item. */
    @FunctionalInterface
    public interface Task<T, R> {
        R apply(T item) throws IOException;
    }

    /** Threads start when there is work for them. */
    public Openers(int count) {
        pool =
                Executors.newFixedThreadPool(
                        count,
                        work -> {
                            Thread thread = new Thread(work, "chunkwise-opener");
                            thread.setDaemon(true);
                            threads.add(thread);
                            return thread;
                        });
    }

    /** The result for each item, in order, or the first failure. */
    public static <T, R> List<R> map(List<T> items, Task<T, R> task) throws IOException {
        if (items.size() == 1) {
            return List.of(task.apply(items.get(0)));
        }
        try (Openers openers = new Openers(PLANNING_THREADS)) {
            List<R> results = new ArrayList<>();
            for (Future<R> result :
                    items.stream().map(item -> openers.submit(() -> task.apply(item))).toList()) {
                results.add(await(result));
            }
            return results;
        }
    }

    public <R> Future<R> submit(Callable<R> work) {
        return pool.submit(work);
    }

    public static <R> R await(Future<R> result) throws IOException {
        try {
            return result.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while opening a dataset");
        } catch (ExecutionException e) {
            ExceptionUtils.rethrowIOException(e.getCause());
            throw new AssertionError(e);
        }
    }

    /** Drops the work that is left, and waits for the threads even if the caller is interrupted. */
    @Override
    public void close() {
        pool.shutdownNow();
        boolean interrupted = false;
        for (Thread thread : threads) {
            while (thread.isAlive()) {
                try {
                    thread.join();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
