package io.chunkwise.index.maintenance;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.SegmentMaker;
import io.chunkwise.index.dataset.Snapshot;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Shares out the fragments that no segment covers. */
final class BuildPlanner {

    /** Even with the smallest budget, one task sorts fewer rows sooner than two and a merge. */
    private static final long FEWEST_ROWS_TO_SHARE = 1 << 21;

    private final long budgetBytes;
    private int lastFragment = Integer.MAX_VALUE;

    BuildPlanner(long budgetBytes) {
        this.budgetBytes = budgetBytes;
    }

    /** A run that must end leaves later appends alone. Only the first call counts. */
    void stopAfter(Snapshot snapshot) throws IOException {
        if (lastFragment == Integer.MAX_VALUE) {
            lastFragment =
                    snapshot.fragments().keySet().stream()
                            .max(Comparator.naturalOrder())
                            .orElse(-1);
        }
    }

    /**
     * @param tasks those that run, or are due
     * @param free how many builds can start
     */
    List<MaintenanceTask> next(Snapshot snapshot, BTree tree, List<MaintenanceTask> tasks, int free)
            throws IOException {
        List<Integer> fragments = new ArrayList<>();
        for (int id : tree.unindexed()) {
            if (id <= lastFragment
                    && tasks.stream()
                            .noneMatch(
                                    task ->
                                            task.column().equals(tree.column())
                                                    && task.fragments().contains(id))) {
                fragments.add(id);
            }
        }
        long rowsLeft = snapshot.rowCount(fragments);
        // Sharing writes every entry twice, so it pays only where one task would spill.
        long rowsForOne =
                Math.max(FEWEST_ROWS_TO_SHARE, SegmentMaker.rowsInMemory(tree.keys(), budgetBytes));
        long parts = Math.min(free, 1 + rowsLeft / rowsForOne);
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
                            List.of()));
            rowsLeft -= rows;
            from = to;
        }
        return builds;
    }
}
