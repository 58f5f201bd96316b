package io.chunkwise.index.maintenance;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.Segment;
import io.chunkwise.index.btree.SegmentFile;
import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.FragmentScan;
import io.chunkwise.index.dataset.NativeHeap;
import io.chunkwise.index.dataset.Snapshot;

import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.compaction.Compaction;
import org.lance.compaction.CompactionOptions;
import org.lance.compaction.CompactionTask;
import org.lance.compaction.RewriteResult;
import org.lance.compaction.TaskData;
import org.lance.index.Index;
import org.lance.operation.Operation;
import org.lance.operation.Rewrite;
import org.lance.operation.RewriteGroup;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * Has Lance combine fragments, and commits the result. The btrees follow: see {@link Compacted}.
 */
final class Compactor {

    /** Lance may read all of the fragments ahead, and holds the stored bytes and the decoded. */
    static final int PEAK_PER_BYTE = 2;

    private static final CompactionOptions OPTIONS =
            CompactionOptions.builder().withTargetRowsPerFragment(Integer.MAX_VALUE).build();

    private Compactor() {}

    /** Returns a line that says what was done, or null if the task turned out to be outdated. */
    static @Nullable String compact(Snapshot snapshot, List<Integer> fragments, ByteBudget budget)
            throws IOException {
        if (!snapshot.fragments().keySet().containsAll(fragments)) {
            return null;
        }
        Set<UUID> covering = new HashSet<>();
        for (Index index : BTree.indexesOf(snapshot)) {
            if (!Collections.disjoint(index.fragments().orElse(fragments), fragments)) {
                if (!Set.copyOf(index.fragments().orElse(List.of())).containsAll(fragments)) {
                    return null;
                }
                covering.add(index.uuid());
            }
        }
        boolean remappable = canRemap(snapshot, covering);
        RewriteResult result = rewrite(snapshot, fragments, budget);
        boolean done =
                remappable
                        ? Commits.publish(
                                snapshot.location(),
                                Compacted.PROPERTIES,
                                latest -> replacement(latest, result))
                        : commitThroughLance(snapshot, result);
        return done
                ? String.format(
                        Locale.ROOT,
                        "compacted %d fragments of %,d rows",
                        fragments.size(),
                        snapshot.rowCount(fragments))
                : null;
    }

    private static boolean canRemap(Snapshot snapshot, Set<UUID> segments) throws IOException {
        int ours = 0;
        for (BTree tree : BTree.holding(snapshot, index -> segments.contains(index.uuid()))) {
            for (Segment segment : tree.segments()) {
                if (segments.contains(segment.id())) {
                    // Refuses an unreadable segment before the dataset is changed.
                    SegmentFile.store(snapshot.location(), tree.keys(), () -> {})
                            .open(segment.id())
                            .close();
                    ours++;
                }
            }
        }
        return ours == segments.size();
    }

    private static RewriteResult rewrite(
            Snapshot snapshot, List<Integer> fragments, ByteBudget budget) throws IOException {
        List<FragmentMetadata> originals = new ArrayList<>();
        long bytes = 0;
        for (int fragment : fragments) {
            originals.add(snapshot.fragment(fragment));
            bytes += FragmentScan.estimateBytes(snapshot, fragment);
        }
        try (ByteBudget.Lease lease = budget.reserve(PEAK_PER_BYTE * bytes)) {
            RewriteResult result =
                    snapshot.call(
                            "compact",
                            new CompactionTask(new TaskData(originals), snapshot.version(), OPTIONS)
                                    ::execute);
            checkState(
                    result.getNewFragments().size() == 1, "A compaction must write one fragment.");
            NativeHeap.passed(bytes);
            return result;
        }
    }

    private static @Nullable Operation replacement(Snapshot latest, RewriteResult result)
            throws IOException {
        for (FragmentMetadata original : result.getOriginalFragments()) {
            FragmentMetadata now = latest.fragments().get(original.getId());
            if (now == null
                    || !now.getFiles().equals(original.getFiles())
                    || now.getNumDeletions() != original.getNumDeletions()) {
                return null;
            }
        }
        RewriteGroup group =
                RewriteGroup.builder()
                        .oldFragments(result.getOriginalFragments())
                        .newFragments(result.getNewFragments())
                        .build();
        return Rewrite.builder().groups(List.of(group)).rewrittenIndices(List.of()).build();
    }

    /** Only Lance can remap its other kinds of index, such as those of vectors. */
    private static boolean commitThroughLance(Snapshot snapshot, RewriteResult result)
            throws IOException {
        // The commit moves the dataset that it is given to the new version.
        try (Snapshot read = snapshot.location().at(snapshot.version())) {
            read.call(
                    "commit to",
                    dataset -> Compaction.commitCompaction(dataset, List.of(result), OPTIONS));
            return true;
        } catch (IOException e) {
            if (Commits.isConflict(e)) {
                return false;
            }
            throw e;
        }
    }
}
