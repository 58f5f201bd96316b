package io.chunkwise.index.btree;

import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.annotation.Internal;

import org.lance.Dataset;
import org.lance.Transaction;
import org.lance.Version;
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
import java.util.UUID;

/**
 * Lance hides an index of a newer version than it knows, and drops it at the next commit. Only the
 * transaction that made the index shows it, so this looks through the dataset's history.
 */
@Internal
public final class HiddenIndexes {

    /** Marks our index transactions. Nothing that is older than one of them can still be hidden. */
    public static final Map<String, String> NONE = Map.of("chunkwise.index", "1");

    private static final Logger LOG = LoggerFactory.getLogger(HiddenIndexes.class);

    private HiddenIndexes() {}

    /** Refuses a dataset from which a commit would drop an index, of any kind or column. */
    public static void refuse(Snapshot latest) throws IOException {
        List<Version> versions =
                latest.call("list the versions of", Dataset::listVersions).stream()
                        .sorted(Comparator.comparingLong(Version::getId))
                        .toList();
        Set<UUID> removed = new HashSet<>();
        for (int i = versions.size() - 1; i >= 0; i--) {
            // An index changes none of the counts of rows and files, which spares most reads.
            if (i > 0
                    && versions.get(i - 1).getId() == versions.get(i).getId() - 1
                    && !versions.get(i - 1).getMetadata().equals(versions.get(i).getMetadata())) {
                continue;
            }
            try (Snapshot snapshot = latest.location().at(versions.get(i).getId());
                    Transaction transaction = snapshot.transaction()) {
                if (transaction != null && transaction.operation() instanceof CreateIndex change) {
                    if (transaction.transactionProperties().equals(Optional.of(NONE))) {
                        return;
                    }
                    refuseHidden(snapshot, change.getNewIndices(), removed);
                    change.getRemovedIndices().forEach(index -> removed.add(index.uuid()));
                }
            } catch (BTree.UnsupportedException e) {
                throw e;
            } catch (IOException e) {
                LOG.debug("An old version has no transaction, or a cleanup is removing it.", e);
            }
        }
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
