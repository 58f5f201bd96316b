package io.chunkwise.index.maintenance;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.Segment;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.metrics.MetricGroup;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/** Looks at the latest version and decides which tasks to start. One thread uses it at a time. */
final class MaintenancePlanner {

    /** Fewer rows are sorted sooner by one task than by two and a merge. */
    private static final long FEWEST_ROWS_TO_SHARE = 1 << 21;

    private final MaintenanceScope scope;
    private final CompactionPlanner compactions = new CompactionPlanner();
    private final Map<Integer, Long> unindexedSince = new HashMap<>();
    private boolean checked;

    /** A run that must end leaves later appends alone. */
    private int lastFragment = Integer.MAX_VALUE;

    private volatile long unindexedRows;
    private volatile long segments;
    private volatile long behindSinceMillis = Long.MAX_VALUE;

    MaintenancePlanner(MaintenanceScope scope, MetricGroup metrics) {
        this.scope = scope;
        metrics.gauge("unindexedRows", () -> unindexedRows);
        metrics.gauge("indexSegments", () -> segments);
        metrics.gauge(
                "indexLagMillis",
                () -> Math.max(0, System.currentTimeMillis() - behindSinceMillis));
    }

    /**
     * @param running the tasks that have not finished
     * @param workers how many tasks can run at once
     * @param ending whether the run ends when nothing is left to do
     */
    List<MaintenanceTask> plan(
            Set<Step> steps, Collection<MaintenanceTask> running, int workers, boolean ending)
            throws IOException {
        try (Snapshot snapshot = scope.location().latest()) {
            if (!checked) {
                scope.check(snapshot);
                checked = true;
            }
            if (ending && lastFragment == Integer.MAX_VALUE && running.isEmpty()) {
                lastFragment =
                        snapshot.fragments().keySet().stream()
                                .max(Comparator.naturalOrder())
                                .orElse(-1);
            }
            List<BTree> trees = new ArrayList<>();
            for (String column : scope.columns()) {
                trees.add(BTree.of(snapshot, column));
            }
            measure(snapshot, trees);

            List<MaintenanceTask> tasks = new ArrayList<>(running);
            for (BTree tree : steps.contains(Step.BUILD) ? trees : List.<BTree>of()) {
                tasks.addAll(builds(snapshot, tree, tasks, workers - tasks.size()));
            }
            // Before merges, which under steady ingestion would keep the youngest segments busy.
            if (canStartRewrite(tasks, workers, ending)
                    && !Collections.disjoint(steps, Set.of(Step.COMPACT_TIERS, Step.COMPACT_ALL))) {
                Optional.ofNullable(
                                compactions.next(
                                        snapshot,
                                        idle(snapshot, trees, tasks),
                                        busySegments(tasks),
                                        steps.contains(Step.COMPACT_ALL)))
                        .ifPresent(tasks::add);
            }
            for (BTree tree : trees) {
                List<Segment> merged =
                        canStartRewrite(tasks, workers, ending)
                                ? toMerge(tree, steps, tasks, ending)
                                : List.of();
                if (!merged.isEmpty()) {
                    long rows = merged.stream().mapToLong(Segment::rows).sum();
                    tasks.add(
                            MaintenanceTask.of(
                                    MaintenanceTask.Kind.MERGE,
                                    tree.column(),
                                    List.of(),
                                    merged.stream().map(Segment::id).toList(),
                                    rows));
                }
            }
            return List.copyOf(tasks.subList(running.size(), tasks.size()));
        }
    }

    private List<MaintenanceTask> builds(
            Snapshot snapshot, BTree tree, List<MaintenanceTask> tasks, int free)
            throws IOException {
        List<Integer> fragments = new ArrayList<>();
        for (int id : tree.unindexed()) {
            long rows = snapshot.fragment(id).getNumRows();
            if (id <= lastFragment
                    && tasks.stream().noneMatch(task -> holds(task, tree, id, rows))) {
                fragments.add(id);
            }
        }
        long rowsLeft = snapshot.rowCount(fragments);
        long parts = Math.min(free, 1 + rowsLeft / FEWEST_ROWS_TO_SHARE);
        List<MaintenanceTask> builds = new ArrayList<>();
        for (int from = 0; parts > 0 && from < fragments.size(); parts--) {
            int to = from;
            long rows = 0;
            while (to < fragments.size() && (parts == 1 || rows < rowsLeft / parts)) {
                rows += snapshot.fragment(fragments.get(to++)).getNumRows();
            }
            builds.add(
                    MaintenanceTask.of(
                            MaintenanceTask.Kind.BUILD,
                            tree.column(),
                            fragments.subList(from, to),
                            List.of(),
                            rows));
            rowsLeft -= rows;
            from = to;
        }
        return builds;
    }

    private static boolean holds(MaintenanceTask task, BTree tree, int fragment, long rows) {
        return switch (task.kind()) {
            case BUILD ->
                    task.column().equals(tree.column()) && task.fragments().contains(fragment);
            // A fragment of this size is likely the compaction's own, which it is about to remap.
            case COMPACT -> task.rows() == rows;
            case MERGE -> false;
        };
    }

    /** One worker stays free for builds, so that a long merge does not make the index lag. */
    private static boolean canStartRewrite(
            List<MaintenanceTask> tasks, int workers, boolean ending) {
        long rewrites =
                tasks.stream().filter(task -> task.kind() != MaintenanceTask.Kind.BUILD).count();
        return tasks.size() < workers && (ending || rewrites < Math.max(1, workers - 1));
    }

    private static List<Segment> toMerge(
            BTree tree, Set<Step> steps, List<MaintenanceTask> tasks, boolean ending) {
        if (ending
                && tasks.stream()
                        .anyMatch(
                                task ->
                                        task.column().isEmpty()
                                                || task.column().equals(tree.column()))) {
            return List.of();
        }
        Set<UUID> busy = busySegments(tasks);
        List<Segment> idle =
                tree.segments().stream()
                        .filter(segment -> segment.rows() > 0 && !busy.contains(segment.id()))
                        .toList();
        if (steps.contains(Step.MERGE_ALL)) {
            return tree.segments().size() > 1 ? idle : List.of();
        }
        return steps.contains(Step.MERGE_TIERS) ? Tiers.smallest(idle, Segment::rows) : List.of();
    }

    private static Set<UUID> busySegments(List<MaintenanceTask> tasks) {
        return tasks.stream().flatMap(task -> task.segments().stream()).collect(Collectors.toSet());
    }

    private static Set<Integer> idle(
            Snapshot snapshot, List<BTree> trees, List<MaintenanceTask> tasks) throws IOException {
        Set<Integer> idle = new HashSet<>(snapshot.fragments().keySet());
        trees.forEach(tree -> tree.unindexed().forEach(idle::remove));
        tasks.forEach(task -> task.fragments().forEach(idle::remove));
        return idle;
    }

    private void measure(Snapshot snapshot, List<BTree> trees) throws IOException {
        Set<Integer> behind =
                trees.stream()
                        .flatMap(tree -> tree.unindexed().stream())
                        .collect(Collectors.toSet());
        long now = System.currentTimeMillis();
        unindexedSince.keySet().retainAll(behind);
        behind.forEach(fragment -> unindexedSince.putIfAbsent(fragment, now));
        behindSinceMillis =
                unindexedSince.values().stream()
                        .min(Comparator.naturalOrder())
                        .orElse(Long.MAX_VALUE);
        unindexedRows = snapshot.rowCount(behind);
        segments = trees.stream().mapToLong(tree -> tree.segments().size()).sum();
    }
}
