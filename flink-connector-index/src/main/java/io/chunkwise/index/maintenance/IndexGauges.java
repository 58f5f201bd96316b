package io.chunkwise.index.maintenance;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.metrics.MetricGroup;

import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** How far the indexes are behind, as last seen. One thread updates it at a time. */
final class IndexGauges {

    private final Map<Integer, Long> unindexedSince = new HashMap<>();

    private volatile long unindexedRows;
    private volatile long segments;
    private volatile long behindSinceMillis = Long.MAX_VALUE;

    IndexGauges(MetricGroup metrics) {
        metrics.gauge("unindexedRows", () -> unindexedRows);
        metrics.gauge("indexSegments", () -> segments);
        metrics.gauge(
                "indexLagMillis",
                () -> Math.max(0, System.currentTimeMillis() - behindSinceMillis));
    }

    void update(Snapshot snapshot, List<BTree> trees) throws IOException {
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
