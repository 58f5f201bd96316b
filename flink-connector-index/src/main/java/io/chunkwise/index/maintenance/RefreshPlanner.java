package io.chunkwise.index.maintenance;

import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.search.SearchIndex;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Decides when a vector or full-text index gets its new rows. One index is refreshed at a time. */
final class RefreshPlanner {

    /**
     * The least time between two refreshes of an index. Searches see new rows anyway, and the pause
     * lets small fragments be compacted before an index covers them, after which each compaction
     * would rewrite a segment.
     */
    private static final Duration PAUSE = Duration.ofSeconds(30);

    private final Map<String, Long> lastBusyNanos = new HashMap<>();
    private final Set<String> refreshedForEnd = new HashSet<>();

    /**
     * @param tasks the tasks that are running or about to start
     * @param ending whether the run is ending, so that each index is refreshed once, without a
     *     pause
     */
    Optional<MaintenanceTask> next(Snapshot snapshot, List<MaintenanceTask> tasks, boolean ending)
            throws IOException {
        long now = System.nanoTime();
        for (MaintenanceTask task : tasks) {
            if (task.kind() == MaintenanceTask.Kind.REFRESH) {
                lastBusyNanos.put(task.column(), now);
            }
            if (task.kind() == MaintenanceTask.Kind.REFRESH
                    || task.kind() == MaintenanceTask.Kind.COMPACT) {
                return Optional.empty();
            }
        }
        for (SearchIndex index : SearchIndex.allOf(snapshot)) {
            Long last = lastBusyNanos.get(index.name());
            if (!index.unindexed(snapshot).isEmpty()
                    && (ending
                            ? refreshedForEnd.add(index.name())
                            : last == null || now - last >= PAUSE.toNanos())) {
                lastBusyNanos.put(index.name(), now);
                return Optional.of(
                        MaintenanceTask.of(
                                MaintenanceTask.Kind.REFRESH, index.name(), List.of(), List.of()));
            }
        }
        return Optional.empty();
    }
}
