package io.chunkwise.index.maintenance;

import io.chunkwise.index.dataset.FragmentScan;
import io.chunkwise.index.dataset.Snapshot;

import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.index.Index;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/** Finds small fragments that are worth combining. */
final class CompactionPlanner {

    /**
     * The value of {@code fewest} that combines any two small fragments, however unlike their
     * sizes.
     */
    static final int ALL = 2;

    private static final int MOST_FRAGMENTS = 1024;
    private static final long TARGET_ROWS = 1 << 20;

    /**
     * The largest fragment to make. A task can compact that much with a quarter of Flink's default
     * heap.
     */
    private static final long MOST_BYTES = 64 << 20;

    private static final Logger LOG = LoggerFactory.getLogger(CompactionPlanner.class);

    private final long targetBytes;

    /**
     * The estimated bytes of each fragment, by the name of its first file. A fragment that cannot
     * be combined any further is given the target size.
     */
    private final Map<String, Long> sizes = new HashMap<>();

    private final OwnFiles ownFiles = new OwnFiles();
    private @Nullable String reportedObstacle;

    CompactionPlanner(long budgetBytes) {
        this.targetBytes = Math.min(MOST_BYTES, budgetBytes / Compactor.PEAK_PER_BYTE);
    }

    /**
     * @param idle the fragments that no task is using, and that need no building
     * @param fewest how many fragments of like size are worth a compaction, or {@link #ALL}
     */
    Optional<MaintenanceTask> next(
            Snapshot snapshot, Set<Integer> idle, Set<UUID> busySegments, int fewest)
            throws IOException {
        Map<Integer, List<UUID>> coverage = new HashMap<>();
        for (Index index : snapshot.indexes()) {
            for (int fragment : index.fragments().orElse(List.of())) {
                coverage.computeIfAbsent(fragment, id -> new ArrayList<>()).add(index.uuid());
            }
        }
        // A segment covers a fragment wholly or not at all, so a group shares its segments.
        Map<List<UUID>, List<FragmentMetadata>> groups =
                snapshot.fragments().values().stream()
                        .filter(
                                fragment ->
                                        idle.contains(fragment.getId())
                                                && fragment.getNumRows() < TARGET_ROWS / 2)
                        .collect(
                                Collectors.groupingBy(
                                        fragment ->
                                                coverage.getOrDefault(fragment.getId(), List.of()),
                                        LinkedHashMap::new,
                                        Collectors.toList()));
        sizes.keySet()
                .retainAll(
                        snapshot.fragments().values().stream()
                                .map(Snapshot::firstFile)
                                .collect(Collectors.toSet()));

        for (Map.Entry<List<UUID>, List<FragmentMetadata>> group : groups.entrySet()) {
            if (group.getValue().size() < fewest
                    || !Collections.disjoint(group.getKey(), busySegments)) {
                continue;
            }
            if (hasObstacle(snapshot)) {
                break;
            }
            List<Integer> chosen =
                    choose(snapshot, safeFragments(snapshot, group.getValue()), fewest);
            if (!chosen.isEmpty()) {
                return Optional.of(
                        MaintenanceTask.of(
                                MaintenanceTask.Kind.COMPACT, "", chosen, group.getKey()));
            }
        }
        return Optional.empty();
    }

    private boolean hasObstacle(Snapshot snapshot) throws IOException {
        String obstacle = CompactionLimits.obstacle(snapshot);
        if (obstacle != null && !obstacle.equals(reportedObstacle)) {
            LOG.warn("{} is not compacted: {}.", snapshot.location(), obstacle);
        }
        reportedObstacle = obstacle;
        return obstacle != null;
    }

    private List<FragmentMetadata> safeFragments(Snapshot snapshot, List<FragmentMetadata> group)
            throws IOException {
        boolean onlyOwn = CompactionLimits.mayBeMisread(snapshot);
        if (onlyOwn) {
            ownFiles.catchUp(snapshot);
        }
        List<FragmentMetadata> safe = new ArrayList<>();
        for (FragmentMetadata fragment : group) {
            if ((!onlyOwn || ownFiles.includeAllFilesOf(fragment))
                    && !CompactionLimits.awaitsReindexing(snapshot, fragment)) {
                safe.add(fragment);
            }
        }
        return safe;
    }

    /** Two or more fragments of the group, or none. */
    private List<Integer> choose(Snapshot snapshot, List<FragmentMetadata> group, int fewest)
            throws IOException {
        while (true) {
            List<FragmentMetadata> small = new ArrayList<>();
            for (FragmentMetadata fragment : group) {
                if (bytes(snapshot, fragment) < targetBytes / 2) {
                    small.add(fragment);
                }
            }
            List<FragmentMetadata> candidates =
                    fewest == ALL ? small : Tiers.smallest(small, FragmentMetadata::getNumRows);
            if (candidates.size() < fewest) {
                return List.of();
            }
            List<Integer> chosen = takeUpToTarget(snapshot, candidates);
            int combinable = CompactionLimits.countCombinable(snapshot, chosen);
            if (combinable >= 2) {
                return chosen.subList(0, combinable);
            }
            FragmentMetadata first = snapshot.fragment(chosen.get(0));
            FragmentMetadata second = snapshot.fragment(chosen.get(1));
            boolean firstIsFull = combinable == 0 || first.getNumRows() >= second.getNumRows();
            sizes.put(Snapshot.firstFile(firstIsFull ? first : second), targetBytes);
        }
    }

    /**
     * The first candidates that together stay within the target. There are at least two, since each
     * is under half the target.
     */
    private List<Integer> takeUpToTarget(Snapshot snapshot, List<FragmentMetadata> candidates)
            throws IOException {
        List<Integer> chosen = new ArrayList<>();
        long rows = 0;
        long bytes = 0;
        for (FragmentMetadata fragment : candidates) {
            rows += fragment.getNumRows();
            bytes += bytes(snapshot, fragment);
            if (rows > TARGET_ROWS || bytes > targetBytes || chosen.size() == MOST_FRAGMENTS) {
                break;
            }
            chosen.add(fragment.getId());
        }
        return chosen.stream().sorted().toList();
    }

    private long bytes(Snapshot snapshot, FragmentMetadata fragment) throws IOException {
        Long known = sizes.get(Snapshot.firstFile(fragment));
        if (known == null) {
            known = FragmentScan.estimateBytes(snapshot, fragment.getId());
            sizes.put(Snapshot.firstFile(fragment), known);
        }
        return known;
    }
}
