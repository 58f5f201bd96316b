package io.chunkwise.index.maintenance;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.IndexSegment;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.metrics.MetricGroup;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Looks at the latest version and decides which tasks to start. One thread uses it at a time.
 *
 * <p>The dataset alone says what is left to do, so nothing is checkpointed. Free workers get
 * repairs first, and then builds, remaps, a refresh, a compaction and merges. No two running tasks
 * share a segment, or index the same fragment.
 */
final class MaintenancePlanner {

    private static final int FEWEST_TO_COMPACT = 8;

    private final MaintenanceScope scope;
    private final BuildPlanner builds;
    private final CompactionPlanner compactions;
    private final RemapPlanner remaps = new RemapPlanner();
    private final RefreshPlanner refreshes = new RefreshPlanner();
    private final SegmentAudit audit = new SegmentAudit();
    private final IndexGauges gauges;

    private boolean scopeChecked;

    MaintenancePlanner(MaintenanceScope scope, MetricGroup metrics) {
        this.scope = scope;
        this.builds = new BuildPlanner(scope.budgetBytes());
        this.compactions = new CompactionPlanner(scope.budgetBytes());
        this.gauges = new IndexGauges(metrics);
    }

    /**
     * @param running the tasks that have not finished
     * @param workers how many tasks can run at once
     * @param ending whether the run ends when nothing is left to do
     */
    List<MaintenanceTask> plan(
            Set<MaintenanceStep> steps,
            Collection<MaintenanceTask> running,
            int workers,
            boolean ending)
            throws IOException {
        try (Snapshot snapshot = scope.location().latest()) {
            if (!scopeChecked) {
                scope.check(snapshot);
                if (steps.contains(MaintenanceStep.COMPACT_ALL)) {
                    CompactionLimits.require(snapshot);
                }
                scopeChecked = true;
            }
            if (ending && running.isEmpty()) {
                builds.stopAfter(snapshot);
            }
            List<BTree> trees = new ArrayList<>();
            for (String column : scope.columns()) {
                trees.add(BTree.of(snapshot, column));
            }
            gauges.update(snapshot, trees);

            List<MaintenanceTask> tasks = new ArrayList<>(running);
            List<MaintenanceTask> repairs = audit.repairs(snapshot, trees);
            for (MaintenanceTask repair : repairs) {
                if (tasks.size() < workers
                        && Collections.disjoint(busySegments(tasks), repair.segments())) {
                    tasks.add(repair);
                }
            }
            List<MaintenanceTask> due = includeWaiting(repairs, remaps.dueRemaps(snapshot));
            for (BTree tree : steps.contains(MaintenanceStep.BUILD) ? trees : List.<BTree>of()) {
                tasks.addAll(
                        builds.next(
                                snapshot,
                                tree,
                                includeWaiting(tasks, due),
                                workers - tasks.size()));
            }
            if (!repairs.isEmpty()) {
                // A merge or a remap could carry wrong entries into a segment that looks right.
                return List.copyOf(tasks.subList(running.size(), tasks.size()));
            }
            for (MaintenanceTask remap : due) {
                if (canStartRewrite(tasks, workers, ending)
                        && Collections.disjoint(busySegments(tasks), remap.segments())) {
                    tasks.add(remap);
                }
            }
            if (canStartRewrite(tasks, workers, ending)
                    && steps.contains(MaintenanceStep.REFRESH_SEARCH)) {
                refreshes.next(snapshot, tasks, ending).ifPresent(tasks::add);
            }
            // Lance would refuse whichever of a refresh and a compaction commits later.
            boolean refreshing =
                    tasks.stream().anyMatch(task -> task.kind() == MaintenanceTask.Kind.REFRESH);
            // Compactions are planned before merges, which under steady ingestion would keep the
            // youngest segments busy.
            if (canStartRewrite(tasks, workers, ending)
                    && !refreshing
                    && !Collections.disjoint(
                            steps,
                            Set.of(MaintenanceStep.COMPACT_TIERS, MaintenanceStep.COMPACT_ALL))) {
                compactions
                        .next(
                                snapshot,
                                idleFragments(snapshot, trees, includeWaiting(tasks, due)),
                                busySegments(tasks),
                                steps.contains(MaintenanceStep.COMPACT_ALL)
                                        ? CompactionPlanner.ALL
                                        : FEWEST_TO_COMPACT)
                        .ifPresent(tasks::add);
            }
            for (BTree tree : trees) {
                List<UUID> merged =
                        segmentsToMerge(tree, steps, tasks, ending).stream()
                                .map(IndexSegment::id)
                                .toList();
                if (!merged.isEmpty() && canStartRewrite(tasks, workers, ending)) {
                    tasks.add(
                            MaintenanceTask.of(
                                    MaintenanceTask.Kind.MERGE, tree.column(), List.of(), merged));
                }
            }
            return List.copyOf(tasks.subList(running.size(), tasks.size()));
        }
    }

    /** A remap or a repair that has to wait still keeps other tasks from its fragments. */
    private static List<MaintenanceTask> includeWaiting(
            List<MaintenanceTask> tasks, List<MaintenanceTask> due) {
        return Stream.concat(tasks.stream(), due.stream()).toList();
    }

    /**
     * One worker stays free for builds, so that a long merge does not make the index lag. A rewrite
     * here is any task but a build.
     */
    private static boolean canStartRewrite(
            List<MaintenanceTask> tasks, int workers, boolean ending) {
        long rewrites =
                tasks.stream().filter(task -> task.kind() != MaintenanceTask.Kind.BUILD).count();
        return tasks.size() < workers && (ending || rewrites < Math.max(1, workers - 1));
    }

    private static List<IndexSegment> segmentsToMerge(
            BTree tree, Set<MaintenanceStep> steps, List<MaintenanceTask> tasks, boolean ending) {
        if (ending
                && tasks.stream()
                        .anyMatch(
                                task ->
                                        task.column().isEmpty()
                                                || task.column().equals(tree.column()))) {
            return List.of();
        }
        Set<UUID> busy = busySegments(tasks);
        List<IndexSegment> idle =
                tree.segments().stream()
                        .filter(segment -> segment.rows() > 0 && !busy.contains(segment.id()))
                        .toList();
        if (steps.contains(MaintenanceStep.MERGE_ALL)) {
            return tree.segments().size() > 1 ? idle : List.of();
        }
        return steps.contains(MaintenanceStep.MERGE_TIERS)
                ? Tiers.smallest(idle, IndexSegment::rows)
                : List.of();
    }

    private static Set<UUID> busySegments(List<MaintenanceTask> tasks) {
        return tasks.stream().flatMap(task -> task.segments().stream()).collect(Collectors.toSet());
    }

    private static Set<Integer> idleFragments(
            Snapshot snapshot, List<BTree> trees, List<MaintenanceTask> tasks) throws IOException {
        Set<Integer> idle = new HashSet<>(snapshot.fragments().keySet());
        trees.forEach(tree -> tree.unindexed().forEach(idle::remove));
        tasks.forEach(task -> task.fragments().forEach(idle::remove));
        return idle;
    }
}
