package io.chunkwise.index.maintenance;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;

import org.jspecify.annotations.Nullable;
import org.lance.index.Index;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Combines small fragments beside the committer of a sink that keeps no index. Every version of a
 * dataset lists all its fragments, so with one more fragment for each checkpoint, the total size of
 * the versions would grow with the square of the commits.
 *
 * <p>It takes only fragments that no index covers, and so never rewrites an index. Nobody has asked
 * for this work, so a failure is logged and does not fail the job.
 */
@Internal
public final class BackgroundCompaction implements Upkeep {

    /** Fragments grow to half of this, and larger fragments are never rewritten. */
    private static final long BUDGET_BYTES = 64 << 20;

    /**
     * A compaction fails another writer's index build that began earlier, so compactions should be
     * rare. Listing this many fragments takes about 5 KiB.
     */
    private static final int FEWEST_FRAGMENTS = 64;

    private static final Logger LOG = LoggerFactory.getLogger(BackgroundCompaction.class);

    private final LanceLocation location;
    private final ByteBudget budget = new ByteBudget(BUDGET_BYTES);
    private final CompactionPlanner planner = new CompactionPlanner(BUDGET_BYTES);
    private final StepLog log;
    private final ExecutorService thread =
            Executors.newSingleThreadExecutor(new ExecutorThreadFactory("chunkwise-compaction"));

    /**
     * The checks of the table that are running or queued, at most two. A queued check sees every
     * commit before it starts, so one is enough.
     */
    private final AtomicInteger pendingChecks = new AtomicInteger();

    /** Keeps a repeated failure from being logged again. Only the compaction thread uses it. */
    private @Nullable String lastFailure;

    public BackgroundCompaction(LanceLocation location, MetricGroup metrics) {
        this.location = location;
        this.log = new StepLog(metrics);
        metrics.gauge("compacting", () -> Math.min(1, pendingChecks.get()));
    }

    @Override
    public void wake() {
        if (pendingChecks.getAndUpdate(count -> Math.min(2, count + 1)) < 2) {
            thread.execute(this::work);
        }
    }

    /** A job that has ended adds no more fragments, so nothing is due. */
    @Override
    public void finish() {}

    /** Waits for a compaction that has begun, since Lance cannot be interrupted. */
    @Override
    public void close() {
        thread.shutdown();
        boolean interrupted = false;
        while (!thread.isTerminated()) {
            try {
                thread.awaitTermination(1, TimeUnit.DAYS);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void work() {

        long start = System.nanoTime();
        try (Snapshot snapshot = thread.isShutdown() ? null : location.latest()) {
            Report report = snapshot == null ? null : compact(snapshot);
            if (report != null) {
                long millis = Duration.ofNanos(System.nanoTime() - start).toMillis();
                log.add(location, MaintenanceTask.Kind.COMPACT, report, millis);
            }
            lastFailure = null;
        } catch (IOException | RuntimeException e) {
            if (!Objects.equals(lastFailure, e.getMessage())) {
                LOG.warn("{} was not compacted. The next commit tries again.", location, e);
            }
            lastFailure = e.getMessage();
        } finally {
            pendingChecks.decrementAndGet();
        }
    }

    private @Nullable Report compact(Snapshot snapshot) throws IOException {
        Set<Integer> unindexed = new HashSet<>(snapshot.fragments().keySet());
        for (Index index : snapshot.indexes()) {
            index.fragments().orElse(List.of()).forEach(unindexed::remove);
        }
        Optional<MaintenanceTask> task =
                planner.next(snapshot, unindexed, Set.of(), FEWEST_FRAGMENTS);
        return task.isEmpty() ? null : Compactor.compact(snapshot, task.get().fragments(), budget);
    }
}
