package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.Transaction;
import org.lance.index.Index;
import org.lance.operation.CreateIndex;
import org.lance.operation.Overwrite;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;

/**
 * Lance hides an index of a newer version than it knows, and drops it at the next commit. Only the
 * transaction that made the index shows it, so this looks back through the dataset's history. The
 * search ends at a transaction that Chunkwise made, since no older index can still be hidden after
 * that commit.
 */
@Internal
public final class HiddenIndexes {

    /** How many versions are searched before each commit. Every one of them has to be opened. */
    private static final int RECENT_VERSIONS = 64;

    private static final Logger LOG = LoggerFactory.getLogger(HiddenIndexes.class);

    /** The segments that the versions seen so far have removed. */
    private final Set<UUID> removedSegments = new HashSet<>();

    private HiddenIndexes() {}

    /** Refuses a dataset from which a commit would drop an index that a recent version made. */
    public static void refuseRecent(Snapshot latest) throws IOException {
        new HiddenIndexes().searchRecent(latest);
    }

    /**
     * Like {@link #refuseRecent}, but searches all versions that still exist. This may read every
     * manifest.
     */
    public static void refuse(Snapshot latest) throws IOException {
        HiddenIndexes search = new HiddenIndexes();
        if (search.searchRecent(latest)) {
            return;
        }
        Map<Long, Map<String, String>> counts = new TreeMap<>(Comparator.reverseOrder());
        latest.call("list the versions of", Dataset::listVersions)
                .forEach(version -> counts.put(version.getId(), version.getMetadata()));
        for (Map.Entry<Long, Map<String, String>> version : counts.entrySet()) {
            // Creating an index changes no count of rows or files, so versions that change one need
            // not be opened.
            boolean mayBeIndex =
                    counts.getOrDefault(version.getKey() - 1, version.getValue())
                            .equals(version.getValue());
            if (version.getKey() <= latest.version() - RECENT_VERSIONS && mayBeIndex) {
                try (Snapshot snapshot = latest.location().find(version.getKey())) {
                    if (snapshot != null && search.searchVersion(snapshot)) {
                        return;
                    }
                }
            }
        }
    }

    /** Returns true if no older version needs to be searched. */
    private boolean searchRecent(Snapshot latest) throws IOException {
        boolean ended = searchVersion(latest);
        long oldest = Math.max(1, latest.version() - RECENT_VERSIONS + 1);
        for (long version = latest.version() - 1; version >= oldest && !ended; version--) {
            try (Snapshot snapshot = latest.location().find(version)) {
                if (snapshot == null) {
                    return false;
                }
                ended = searchVersion(snapshot);
            }
        }
        return ended || oldest == 1;
    }

    /** Refuses a hidden index that this version made, and returns true if the search ends here. */
    private boolean searchVersion(Snapshot snapshot) throws IOException {
        try (Transaction transaction = findTransaction(snapshot)) {
            if (transaction == null) {
                return false;
            }
            if (transaction.operation() instanceof CreateIndex change) {
                refuseHidden(snapshot, change.getNewIndices());
                change.getRemovedIndices().forEach(index -> removedSegments.add(index.uuid()));
            }
            return transaction.operation() instanceof Overwrite || Commits.isOurs(transaction);
        }
    }

    private static @Nullable Transaction findTransaction(Snapshot snapshot) {
        try {
            return snapshot.transaction();
        } catch (IOException e) {
            LOG.debug("Version {} has no transaction.", snapshot.version(), e);
            return null;
        }
    }

    private void refuseHidden(Snapshot snapshot, List<Index> added) throws IOException {
        List<UUID> shown = snapshot.indexes().stream().map(Index::uuid).toList();
        for (Index index : added) {
            if (!shown.contains(index.uuid()) && !removedSegments.contains(index.uuid())) {
                throw new IOException(
                        String.format(
                                Locale.ROOT,
                                "Cannot commit to %s: that would drop the index '%s' of index version %d, which this release does not support.",
                                snapshot.location(),
                                index.name(),
                                index.indexVersion()));
            }
        }
    }
}
