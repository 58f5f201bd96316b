package io.chunkwise.core.io;

import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.ThrowingRunnable;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Postpones checks of file versions, which each cost a request, so that reads need not wait for
 * them.
 *
 * <p>A check waits under a key, so a thousand reads of one file end in one check. When too many are
 * waiting, the one that was asked for longest ago runs on a background thread. A check must not add
 * another. Thread-safe.
 */
final class DeferredChecks {

    private static final int MOST_WAITING = 16;
    private static final int MOST_RUNNING = 32;

    private final Map<Object, ThrowingRunnable<IOException>> waitingChecks =
            new LinkedHashMap<>(MOST_WAITING, 0.75f, true);

    /** A thread for each check, oldest first. Starting one costs far less than the request. */
    private final Deque<Thread> threads = new ArrayDeque<>();

    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    /** Queues a check. Throws if an earlier check has failed, so that a doomed scan ends early. */
    synchronized void add(Object key, ThrowingRunnable<IOException> check) throws IOException {
        rethrowFailure();
        waitingChecks.put(key, check);
        if (waitingChecks.size() > MOST_WAITING) {
            Iterator<ThrowingRunnable<IOException>> oldest = waitingChecks.values().iterator();
            start(oldest.next());
            oldest.remove();
        }
    }

    /** Runs every check that has been added, and throws the first failure that there has been. */
    synchronized void finish() throws IOException {
        for (ThrowingRunnable<IOException> check : waitingChecks.values()) {
            start(check);
        }
        waitingChecks.clear();
        joinAllBut(0);
        rethrowFailure();
    }

    /** Drops the checks, and waits for their threads even if the caller is interrupted. */
    synchronized void abandon() {
        waitingChecks.clear();
        threads.forEach(Thread::interrupt);
        boolean interrupted = false;
        while (!threads.isEmpty()) {
            try {
                joinAllBut(0);
            } catch (InterruptedIOException e) {
                interrupted |= Thread.interrupted();
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void start(ThrowingRunnable<IOException> check) throws InterruptedIOException {
        joinAllBut(MOST_RUNNING - 1);
        Thread thread = new Thread(() -> run(check), "chunkwise-version-check");
        thread.setDaemon(true);
        thread.start();
        threads.add(thread);
    }

    private void run(ThrowingRunnable<IOException> check) {
        try {
            check.run();
        } catch (Throwable e) {
            failure.compareAndSet(null, e);
        }
    }

    private void joinAllBut(int newest) throws InterruptedIOException {
        try {
            while (threads.size() > newest) {
                threads.element().join();
                threads.remove();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while checking for changed files");
        }
    }

    private void rethrowFailure() throws IOException {
        Throwable first = failure.get();
        if (first != null) {
            ExceptionUtils.rethrowIOException(first);
        }
    }
}
