package io.chunkwise.index.btree;

import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.annotation.Internal;

import org.lance.Dataset;
import org.lance.Transaction;
import org.lance.index.Index;
import org.lance.operation.CreateIndex;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;

/**
 * Lance hides an index of a newer version than it knows, and drops it at the next commit. Only the
 * transaction that made the index shows it, so this looks through the dataset's history.
 */
@Internal
public final class HiddenIndexes {

    /** Marks our index transactions. Nothing that is older than one of them can still be hidden. */
    public static final Map<String, String> NONE = Map.of("chunkwise.index", "1");

    /** A maintained dataset has our mark among these, which spares reading every manifest. */
    private static final int RECENT_VERSIONS = 16;

    private static final Logger LOG = LoggerFactory.getLogger(HiddenIndexes.class);

    private HiddenIndexes() {}

    /** Refuses a dataset from which a commit would drop an index, of any kind or column. */
    public static void refuse(Snapshot latest) throws IOException {
        Set<UUID> removed = new HashSet<>();
        long listedFrom = latest.version() - RECENT_VERSIONS;
        for (long version = latest.version(); version > Math.max(0, listedFrom); version--) {
            if (check(latest.location(), version, removed)) {
                return;
            }
        }
        Map<Long, Map<String, String>> counts = new TreeMap<>(Comparator.reverseOrder());
        latest.call("list the versions of", Dataset::listVersions)
                .forEach(version -> counts.put(version.getId(), version.getMetadata()));
        for (Map.Entry<Long, Map<String, String>> version : counts.entrySet()) {
            // An index changes none of the counts of rows and files, which spares most reads.
            boolean mayBeIndex =
                    counts.getOrDefault(version.getKey() - 1, version.getValue())
                            .equals(version.getValue());
            if (version.getKey() <= listedFrom
                    && mayBeIndex
                    && check(latest.location(), version.getKey(), removed)) {
                return;
            }
        }
    }

    /**
     * Returns whether the search can end at this version.
     *
     * @param removed the segments that later versions removed; this adds its own
     */
    private static boolean check(LanceLocation location, long version, Set<UUID> removed)
            throws IOException {
        try (Snapshot snapshot = location.at(version);
                Transaction transaction = snapshot.transaction()) {
            if (transaction != null && transaction.operation() instanceof CreateIndex change) {
                refuseHidden(snapshot, change.getNewIndices(), removed);
                change.getRemovedIndices().forEach(index -> removed.add(index.uuid()));
                return transaction.transactionProperties().equals(Optional.of(NONE));
            }
        } catch (BTree.UnsupportedException e) {
            throw e;
        } catch (IOException e) {
            LOG.debug("Version {} has no transaction, or has been cleaned up.", version, e);
        }
        return false;
    }

    private static void refuseHidden(Snapshot snapshot, List<Index> added, Set<UUID> removedLater)
            throws IOException {
        List<UUID> shown =
                snapshot.call("read the indexes of", Dataset::getIndexes).stream()
                        .map(Index::uuid)
                        .toList();
        for (Index index : added) {
            if (!shown.contains(index.uuid()) && !removedLater.contains(index.uuid())) {
                throw new BTree.UnsupportedException(
                        snapshot.location(),
                        "the index '"
                                + index.name()
                                + "' of index version "
                                + index.indexVersion());
            }
        }
    }
}
