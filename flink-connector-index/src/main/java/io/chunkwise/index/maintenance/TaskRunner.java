package io.chunkwise.index.maintenance;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.memory.HeapShare;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.SegmentMaker;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;

/** Runs tasks, one at a time, under one budget. */
final class TaskRunner implements Closeable {

    private static final Logger LOG = LoggerFactory.getLogger(TaskRunner.class);

    private final LanceLocation location;
    private final ByteBudget budget;
    private final SpillFolder spills;
    private final int pageRows;
    private final StepLog log;
    private final Runnable onRead;
    private final SegmentAudit audit = new SegmentAudit();

    /**
     * @param onRead runs, on any thread, for each request to storage
     */
    TaskRunner(
            LanceLocation location,
            ByteBudget budget,
            SpillFolder spills,
            int pageRows,
            StepLog log,
            Runnable onRead) {
        this.log = log;
        this.location = location;
        this.budget = budget;
        this.spills = spills;
        this.pageRows = pageRows;
        this.onRead = onRead;
    }

    static ByteBudget newBudget(MaintenanceScope scope) {
        return new ByteBudget(HeapShare.SORT.limit(scope.budgetBytes()));
    }

    /** Returns a line that says what was done, or null if the task turned out to be outdated. */
    @Nullable String run(MaintenanceTask task) throws IOException, InterruptedException {
        try (Snapshot snapshot = location.latest()) {
            return run(task, snapshot);
        }
    }

    /**
     * Like {@link #run(MaintenanceTask)}, but reads the given version. The result is still checked
     * against the latest version.
     */
    @Nullable String run(MaintenanceTask task, Snapshot snapshot)
            throws IOException, InterruptedException {
        long start = System.nanoTime();
        Report report =
                switch (task.kind()) {
                    case BUILD -> segments(snapshot, task).build(task.fragments());
                    case MERGE -> segments(snapshot, task).merge(task.segments());
                    case REMAP -> segments(snapshot, task).remap(task.segments().get(0));
                    case REPAIR ->
                            segments(snapshot, task)
                                    .repair(task.segments().get(0), task.fragments());
                    case REFRESH -> SearchIndexRefresh.run(snapshot, task.column(), budget.size());
                    case COMPACT -> Compactor.compact(snapshot, task.fragments(), budget);
                };
        if (report == null) {
            LOG.debug("A {} task for {} was outdated.", task.kind(), location);
            return null;
        }
        log.add(
                location,
                task.kind(),
                report,
                Duration.ofNanos(System.nanoTime() - start).toMillis());
        return report.summary();
    }

    @Override
    public void close() throws IOException {
        spills.close();
    }

    private SegmentTasks segments(Snapshot snapshot, MaintenanceTask task) throws IOException {
        BTree tree = BTree.of(snapshot, task.column());
        return new SegmentTasks(
                snapshot,
                tree,
                new SegmentMaker(tree.keyType(), pageRows, budget, spills),
                audit,
                onRead);
    }
}
