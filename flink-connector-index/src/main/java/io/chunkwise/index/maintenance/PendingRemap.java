package io.chunkwise.index.maintenance;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.IndexSegment;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.Transaction;
import org.lance.operation.Rewrite;
import org.lance.operation.RewriteGroup;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A Chunkwise compaction that has moved rows whose old addresses a segment still holds. A remap
 * rewrites the segment with the new addresses.
 *
 * <p>The new fragment gets its id only at the commit, so a remap must be a commit of its own. Until
 * then the fragment is just not indexed. The dataset's history tells all that a remap needs, so
 * after a crash any later run can do the remap.
 *
 * @param version the version that the compaction made
 * @param originals the fragments whose live rows moved, in this order, to the target fragment
 */
record PendingRemap(long version, List<Integer> originals, int target) {

    /** Marks a transaction that kept the order of the rows, and left the btrees to us. */
    static final Map<String, String> PROPERTIES = Map.of("chunkwise.compaction", "1");

    private static final Logger LOG = LoggerFactory.getLogger(PendingRemap.class);

    /**
     * Returns null if the segment needs no remap, or if the compaction's history has been cleaned
     * up. In that case a build indexes the rows again.
     */
    static @Nullable PendingRemap find(Snapshot latest, BTree tree, IndexSegment segment)
            throws IOException {
        List<Integer> listed = segment.metadata().fragments().orElseThrow();
        Set<Integer> gone = new HashSet<>(listed);
        gone.removeAll(latest.fragments().keySet());
        if (gone.isEmpty() || tree.unindexed().isEmpty()) {
            return null;
        }
        long version = firstVersionWithout(gone, segment.metadata().datasetVersion(), latest);
        RewriteGroup group = groupOf(latest.location(), version, segment);
        if (group == null) {
            return null;
        }
        List<Integer> originals =
                group.oldFragments().stream().map(FragmentMetadata::getId).toList();
        String file = Snapshot.firstFile(group.newFragments().get(0));
        for (int id : gone.containsAll(originals) ? tree.unindexed() : List.<Integer>of()) {
            FragmentMetadata fragment = latest.fragment(id);
            // A fragment that has gained more files may have had its keys updated since.
            if (fragment.getFiles().size() == 1 && Snapshot.firstFile(fragment).equals(file)) {
                return new PendingRemap(version, originals, id);
            }
        }
        return null;
    }

    /** The first version that has none of the fragments. */
    private static long firstVersionWithout(
            Set<Integer> fragments, long earlierVersion, Snapshot latest) {
        long low = earlierVersion;
        long high = latest.version();
        while (high - low > 1) {
            long middle = (low + high) >>> 1;
            boolean without = false;
            try (Snapshot snapshot = latest.location().at(middle)) {
                without = Collections.disjoint(snapshot.fragments().keySet(), fragments);
            } catch (IOException e) {
                LOG.debug(
                        "Version {} has been cleaned up, so the search goes on after it.",
                        middle,
                        e);
            }
            low = without ? low : middle;
            high = without ? middle : high;
        }
        return high;
    }

    private static @Nullable RewriteGroup groupOf(
            LanceLocation location, long version, IndexSegment segment) {
        // A remap reads the deletions of the version before.
        try (Snapshot before = location.at(version - 1);
                Snapshot after = location.at(version);
                Transaction transaction = after.transaction()) {
            // A segment that Lance has made since may list the originals without holding their
            // keys.
            boolean wasThere =
                    before.indexes().stream().anyMatch(index -> index.uuid().equals(segment.id()));
            return wasThere
                            && transaction != null
                            && transaction.transactionProperties().equals(Optional.of(PROPERTIES))
                            && transaction.operation() instanceof Rewrite rewrite
                    ? rewrite.groups().get(0)
                    : null;
        } catch (IOException e) {
            LOG.debug("The history of version {} has been cleaned up.", version, e);
            return null;
        }
    }
}
