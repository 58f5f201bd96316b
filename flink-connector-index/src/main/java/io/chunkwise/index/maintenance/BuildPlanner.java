package io.chunkwise.index.maintenance;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.SegmentMaker;
import io.chunkwise.index.dataset.Snapshot;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Divides the fragments that no segment covers among build tasks. */
final class BuildPlanner {

    /**
     * Below this many rows, one build is quicker than two builds and a merge, even with the
     * smallest budget.
     */
    private static final long FEWEST_ROWS_TO_SHARE = 1 << 21;

    private final long budgetBytes;
    private int lastFragment = Integer.MAX_VALUE;

    BuildPlanner(long budgetBytes) {
        this.budgetBytes = budgetBytes;
    }

    /**
     * Leaves out the fragments that are appended after this version, so that a bounded run can end.
     * Only the first call counts.
     */
    void stopAfter(Snapshot snapshot) throws IOException {
        if (lastFragment == Integer.MAX_VALUE) {
            lastFragment =
                    snapshot.fragments().keySet().stream()
                            .max(Comparator.naturalOrder())
                            .orElse(-1);
        }
    }

    /**
     * @param tasks the tasks that are running or due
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
        // Several builds need a merge, which writes every entry again. That pays only where one
        // task would spill.
        long rowsForOne =
                Math.max(
                        FEWEST_ROWS_TO_SHARE,
                        SegmentMaker.rowsInMemory(tree.keyType(), budgetBytes));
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
