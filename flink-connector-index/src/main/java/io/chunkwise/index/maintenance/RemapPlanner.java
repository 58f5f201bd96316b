package io.chunkwise.index.maintenance;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.IndexSegment;
import io.chunkwise.index.dataset.Snapshot;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * Finds the btree segments that still point at fragments which a Chunkwise compaction has
 * rewritten.
 */
final class RemapPlanner {

    /**
     * The segments for which no such compaction was found, each with its number of fragments at
     * that time. The search is repeated only when that number changes.
     */
    private final Map<UUID, Integer> withoutRemap = new HashMap<>();

    List<MaintenanceTask> dueRemaps(Snapshot snapshot) throws IOException {
        Set<Integer> existing = snapshot.fragments().keySet();
        Map<UUID, Integer> stillWithoutRemap = new HashMap<>();
        List<MaintenanceTask> tasks = new ArrayList<>();
        for (BTree tree :
                BTree.findWithSegment(
                        snapshot,
                        index -> !existing.containsAll(index.fragments().orElse(List.of())))) {
            for (IndexSegment segment : tree.segments()) {
                int fragmentCount = segment.fragments().size();
                PendingRemap remap =
                        withoutRemap.getOrDefault(segment.id(), -1) == fragmentCount
                                ? null
                                : PendingRemap.find(snapshot, tree, segment);
                if (remap == null) {
                    stillWithoutRemap.put(segment.id(), fragmentCount);
                } else {
                    tasks.add(
                            MaintenanceTask.of(
                                    MaintenanceTask.Kind.REMAP,
                                    tree.column(),
                                    List.of(remap.target()),
                                    List.of(segment.id())));
                }
            }
        }
        withoutRemap.clear();
        withoutRemap.putAll(stillWithoutRemap);
        return tasks;
    }
}
