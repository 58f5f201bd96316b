package io.chunkwise.index.maintenance;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.IndexSegment;
import io.chunkwise.index.btree.SegmentFile;
import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.FragmentScan;
import io.chunkwise.index.dataset.HiddenIndexes;
import io.chunkwise.index.dataset.NativeHeap;
import io.chunkwise.index.dataset.PageBoundaries;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.arrow.vector.types.pojo.Field;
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
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * Has Lance combine fragments, and commits the result. The btrees are remapped in later commits:
 * see {@link PendingRemap}.
 */
final class Compactor {

    /**
     * Lance may read all of the fragments ahead, and holds both the stored bytes and the decoded
     * bytes.
     */
    static final int PEAK_PER_BYTE = 2;

    private static final CompactionOptions OPTIONS = oneFragment().build();

    private Compactor() {}

    /** Returns null if the task turned out to be outdated. */
    static @Nullable Report compact(Snapshot snapshot, List<Integer> fragments, ByteBudget budget)
            throws IOException {
        if (!snapshot.fragments().keySet().containsAll(fragments)
                || CompactionLimits.obstacle(snapshot) != null) {
            return null;
        }
        Set<UUID> covering = coveringSegments(snapshot, fragments);
        for (Index index : snapshot.indexes()) {
            if (covering.contains(index.uuid())
                    && !Set.copyOf(index.fragments().orElseThrow()).containsAll(fragments)) {
                return null;
            }
        }
        boolean remappable = canRemap(snapshot, covering);
        RewriteResult result = rewrite(snapshot, fragments, budget);
        OptionalLong version =
                remappable
                        ? Commits.publish(
                                snapshot.location(),
                                PendingRemap.PROPERTIES,
                                latest ->
                                        isCurrent(snapshot, latest, fragments)
                                                ? replacement(result)
                                                : null)
                        : commitThroughLance(snapshot, fragments, result);
        long rows = snapshot.rowCount(fragments);
        String summary =
                String.format(
                        Locale.ROOT, "compacted %d fragments of %,d rows", fragments.size(), rows);
        int files =
                result.getOriginalFragments().stream().mapToInt(old -> old.getFiles().size()).sum();
        return version.isEmpty() ? null : new Report(summary, version.getAsLong(), rows, files);
    }

    /** The segments, of any kind of index, that cover any of the fragments. */
    private static Set<UUID> coveringSegments(Snapshot snapshot, List<Integer> fragments)
            throws IOException {
        return snapshot.indexes().stream()
                .filter(
                        index ->
                                !Collections.disjoint(
                                        index.fragments().orElse(fragments), fragments))
                .map(Index::uuid)
                .collect(Collectors.toSet());
    }

    private static CompactionOptions.Builder oneFragment() {
        return CompactionOptions.builder().withTargetRowsPerFragment(Integer.MAX_VALUE);
    }

    private static boolean canRemap(Snapshot snapshot, Set<UUID> segments) throws IOException {
        int ours = 0;
        for (BTree tree :
                BTree.findWithSegment(snapshot, index -> segments.contains(index.uuid()))) {
            for (IndexSegment segment : tree.segments()) {
                if (segments.contains(segment.id())) {
                    // Refuses an unreadable segment before the dataset is changed.
                    SegmentFile.store(snapshot.location(), tree.keyType(), () -> {})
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
            RewriteResult result;
            try {
                result = execute(snapshot, originals, OPTIONS);
            } catch (IOException e) {
                if (!PageBoundaries.mayHaveCaused(e)) {
                    throw e;
                }
                result = execute(snapshot, originals, oneFragment().withBatchSize(1).build());
            }
            checkState(
                    result.getNewFragments().size() == 1, "A compaction must write one fragment.");
            NativeHeap.recordTraffic(bytes);
            return result;
        }
    }

    private static RewriteResult execute(
            Snapshot snapshot, List<FragmentMetadata> originals, CompactionOptions options)
            throws IOException {
        return snapshot.call(
                "compact",
                new CompactionTask(new TaskData(originals), snapshot.version(), options)::execute);
    }

    /**
     * Whether the fragments have the rows, the columns and the indexes that they were read with.
     */
    private static boolean isCurrent(Snapshot read, Snapshot latest, List<Integer> fragments)
            throws IOException {
        for (int id : fragments) {
            if (!read.fragment(id).equals(latest.fragments().get(id))) {
                return false;
            }
        }
        // A restore can bring back a column that the new fragment lacks.
        for (Field column : latest.schema().getFields()) {
            String name = column.getName();
            if (read.storedColumns().idOf(name) != latest.storedColumns().idOf(name)) {
                return false;
            }
        }
        return coveringSegments(read, fragments).equals(coveringSegments(latest, fragments));
    }

    private static Operation replacement(RewriteResult result) {
        RewriteGroup group =
                RewriteGroup.builder()
                        .oldFragments(result.getOriginalFragments())
                        .newFragments(result.getNewFragments())
                        .build();
        return Rewrite.builder().groups(List.of(group)).rewrittenIndices(List.of()).build();
    }

    /** Only Lance can remap its other kinds of index, such as those of vectors. */
    private static OptionalLong commitThroughLance(
            Snapshot read, List<Integer> fragments, RewriteResult result) throws IOException {
        try (Snapshot latest = read.location().latest()) {
            if (!isCurrent(read, latest, fragments)) {
                return OptionalLong.empty();
            }
            HiddenIndexes.refuseRecent(latest);
            return OptionalLong.of(
                    latest.call(
                            "commit to",
                            dataset -> {
                                // This moves the dataset on to the new version.
                                Compaction.commitCompaction(dataset, List.of(result), OPTIONS);
                                return dataset.version();
                            }));
        } catch (IOException e) {
            if (Commits.isConflict(e)) {
                return OptionalLong.empty();
            }
            throw e;
        }
    }
}
