package io.chunkwise.index.maintenance;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.index.btree.SegmentWriter;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.ExceptionUtils;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;

/** Maintains indexes beside a sink's committer, on two threads. */
@Internal
public final class BackgroundMaintenance implements Upkeep {

    private static final int WORKERS = 2;

    private final Set<MaintenanceStep> steps;
    private final MaintenancePlanner planner;
    private final TaskRunner[] runners = new TaskRunner[WORKERS];
    private final Deque<TaskRunner> idle = new ArrayDeque<>();
    private final Map<MaintenanceTask, Thread> running = new HashMap<>();
    private @Nullable Throwable failure;
    private boolean ending;
    private boolean closed;

    public BackgroundMaintenance(
            MaintenanceScope scope,
            boolean compact,
            MetricGroup metrics,
            Configuration configuration) {
        // A refresh of a search index would take native memory outside the sink's budget.
        this.steps =
                compact
                        ? Set.of(
                                MaintenanceStep.BUILD,
                                MaintenanceStep.MERGE_TIERS,
                                MaintenanceStep.COMPACT_TIERS)
                        : Set.of(MaintenanceStep.BUILD, MaintenanceStep.MERGE_TIERS);
        MetricGroup group = metrics.addGroup("index");
        LongAdder reads = new LongAdder();
        ByteBudget budget = new ByteBudget(WORKERS * TaskRunner.newBudget(scope).size());
        List<ByteBudget> shares = budget.split(WORKERS);
        group.gauge("indexReads", reads::sum);
        budget.registerMetrics(group);
        this.planner = new MaintenancePlanner(scope, group);
        StepLog log = new StepLog(metrics);
        for (int i = 0; i < WORKERS; i++) {
            runners[i] =
                    new TaskRunner(
                            scope.location(),
                            shares.get(i),
                            SpillFolder.of(configuration, i),
                            SegmentWriter.PAGE_ROWS,
                            log,
                            reads::increment);
            idle.add(runners[i]);
        }
    }

    @Override
    public synchronized void wake() throws IOException {
        if (failure != null) {
            ExceptionUtils.rethrowIOException(failure);
        }
        for (MaintenanceTask task :
                planner.plan(
                        ending ? Set.of(MaintenanceStep.BUILD, MaintenanceStep.MERGE_ALL) : steps,
                        running.keySet(),
                        WORKERS,
                        ending)) {
            TaskRunner runner = idle.remove();
            Thread thread = new Thread(() -> work(task, runner), "chunkwise-index " + task.kind());
            thread.setDaemon(true);
            running.put(task, thread);
            thread.start();
        }
    }

    /** Waits until each index is one segment that covers every row. */
    @Override
    public synchronized void finish() throws IOException, InterruptedException {
        ending = true;
        wake();
        while (!running.isEmpty() && failure == null) {
            wait();
        }
        if (failure != null) {
            ExceptionUtils.rethrowIOException(failure);
        }
    }

    @Override
    public synchronized boolean isIndexing() {
        return !running.isEmpty();
    }

    @Override
    public synchronized void close() throws IOException {
        closed = true;
        running.values().forEach(Thread::interrupt);
        // Flink interrupts a cancelled task, which must still wait for its workers to end.
        boolean interrupted = false;
        while (!running.isEmpty()) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        for (TaskRunner runner : runners) {
            runner.close();
        }
    }

    private void work(MaintenanceTask task, TaskRunner runner) {
        Throwable thrown = null;
        try {
            runner.run(task);
        } catch (Throwable e) {
            thrown = e;
        }
        synchronized (this) {
            running.remove(task);
            idle.add(runner);
            failure = failure == null ? thrown : failure;
            try {
                if (!closed && failure == null) {
                    wake();
                }
            } catch (Throwable e) {
                failure = e;
            }
            notifyAll();
        }
    }
}
