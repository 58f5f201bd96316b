package io.chunkwise.index.maintenance;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.IndexSegment;
import io.chunkwise.index.btree.RowMapping;
import io.chunkwise.index.btree.SegmentFile;
import io.chunkwise.index.btree.SegmentMaker;
import io.chunkwise.index.btree.SegmentPages;
import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.index.Index;
import org.lance.operation.CreateIndex;
import org.lance.operation.Operation;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * The tasks that write a segment and publish it. Each returns null if it turned out to be outdated.
 *
 * @param onRead runs, on any thread, for each request to storage
 */
record SegmentTasks(
        Snapshot snapshot, BTree tree, SegmentMaker maker, SegmentAudit audit, Runnable onRead) {

    /** Marks a transaction as ours, for the search for hidden indexes. */
    private static final Map<String, String> PROPERTIES = Map.of("chunkwise.index", "1");

    @Nullable Report build(List<Integer> planned) throws IOException, InterruptedException {
        List<Integer> fragments =
                tree.unindexed().stream().filter(Set.copyOf(planned)::contains).toList();
        if (fragments.isEmpty()) {
            return null;
        }
        OptionalLong version =
                add(
                        fragments,
                        Set.of(),
                        folder -> maker.build(snapshot, tree.column(), fragments, onRead, folder));
        return report(version, "indexed", fragments, fragments.size());
    }

    @Nullable Report merge(List<UUID> segments) throws IOException, InterruptedException {
        List<SegmentMaker.Input> inputs = new ArrayList<>();
        List<Integer> fragments = new ArrayList<>();
        for (IndexSegment segment : tree.segments()) {
            if (segments.contains(segment.id())) {
                inputs.add(
                        new SegmentMaker.Input(
                                segment.id(), new RowMapping(snapshot, segment.fragments())));
                fragments.addAll(segment.fragments());
            }
        }
        if (inputs.size() != segments.size() || fragments.isEmpty()) {
            return null;
        }
        String action = "merged " + inputs.size() + " segments of";
        return report(addMerged(fragments, inputs), action, fragments, inputs.size());
    }

    @Nullable Report remap(UUID id) throws IOException, InterruptedException {
        IndexSegment segment = tree.segment(id);
        PendingRemap moved = segment == null ? null : PendingRemap.find(snapshot, tree, segment);
        if (segment == null || moved == null) {
            return null;
        }
        List<Integer> covered = new ArrayList<>(segment.fragments());
        covered.addAll(moved.originals());
        RowMapping rows;
        try (Snapshot before = snapshot.location().at(moved.version() - 1)) {
            rows = new RowMapping(before, covered, moved.originals(), moved.target());
        }
        List<Integer> fragments = new ArrayList<>(segment.fragments());
        fragments.add(moved.target());
        OptionalLong version = addMerged(fragments, List.of(new SegmentMaker.Input(id, rows)));
        return report(version, "remapped", List.of(moved.target()), 1);
    }

    /**
     * Drops a segment's entries for fragments that were updated in place: see {@link SegmentAudit}.
     * A later build indexes those fragments again.
     */
    @Nullable Report repair(UUID id, List<Integer> updated)
            throws IOException, InterruptedException {
        IndexSegment segment = tree.segment(id);
        if (segment == null) {
            return null;
        }
        List<Integer> kept = new ArrayList<>(segment.fragments());
        kept.removeAll(updated);
        OptionalLong version =
                kept.isEmpty()
                        ? Commits.publish(
                                snapshot.location(), PROPERTIES, latest -> removal(latest, id))
                        : addMerged(
                                kept,
                                List.of(
                                        new SegmentMaker.Input(
                                                id, new RowMapping(snapshot, kept))));
        return report(version, "dropped outdated keys and kept", kept, 1);
    }

    private OptionalLong addMerged(List<Integer> fragments, List<SegmentMaker.Input> inputs)
            throws IOException, InterruptedException {
        Set<UUID> replaced =
                inputs.stream().map(SegmentMaker.Input::segment).collect(Collectors.toSet());
        SegmentPages.Store<SegmentFile> store =
                SegmentFile.store(snapshot.location(), tree.keyType(), onRead);
        return add(fragments, replaced, folder -> maker.merge(store, inputs, folder));
    }

    @FunctionalInterface
    private interface SegmentContent {
        /** Returns the number of entries. */
        long writeTo(LanceLocation folder) throws IOException, InterruptedException;
    }

    /** Returns the version that added the segment, unless the task is outdated. */
    private OptionalLong add(List<Integer> fragments, Set<UUID> replaced, SegmentContent content)
            throws IOException, InterruptedException {
        UUID id = UUID.randomUUID();
        LanceLocation folder = IndexSegment.folder(snapshot.location(), id);
        try {
            long entries = content.writeTo(folder);
            if (entries < snapshot.rowCount(fragments)) {
                throw new IOException(
                        String.format(
                                Locale.ROOT,
                                "The index '%s' of %s is corrupt: it has %d entries for %d rows.",
                                tree.name(),
                                snapshot.location(),
                                entries,
                                snapshot.rowCount(fragments)));
            }
        } catch (IOException | InterruptedException | RuntimeException e) {
            folder.discard();
            throw e;
        }
        // A commit that fails may have happened all the same, so its files are left to a cleanup.
        OptionalLong published =
                Commits.publish(
                        snapshot.location(),
                        PROPERTIES,
                        latest -> addition(latest, id, Set.copyOf(fragments), replaced));
        if (published.isEmpty()) {
            folder.discard();
        }
        return published;
    }

    /**
     * Adds a segment in place of others, and also drops the segments that cover nothing and await
     * no remap. Returns null if the task is outdated.
     */
    private @Nullable Operation addition(
            Snapshot latest, UUID id, Set<Integer> fragments, Set<UUID> replaced)
            throws IOException {
        for (int fragment : fragments) {
            FragmentMetadata now = latest.fragments().get(fragment);
            if (now == null || !now.getFiles().equals(snapshot.fragment(fragment).getFiles())) {
                return null;
            }
        }
        BTree current = BTree.of(latest, tree.column());
        if (current.fieldId() != tree.fieldId()
                || replaced.stream().anyMatch(input -> current.segment(input) == null)) {
            return null;
        }
        Set<Integer> newlyCovered = new HashSet<>(current.unindexed());
        newlyCovered.retainAll(fragments);
        List<Index> removed = new ArrayList<>();
        for (IndexSegment segment : current.segments()) {
            if (replaced.contains(segment.id())
                    || (segment.fragments().isEmpty()
                            && PendingRemap.find(latest, current, segment) == null)) {
                removed.add(segment.metadata());
            } else if (!Collections.disjoint(fragments, segment.fragments())
                    || (!newlyCovered.isEmpty()
                            && !Collections.disjoint(
                                    newlyCovered,
                                    audit.unlistedFragments(latest, current, segment)))) {
                return null;
            }
        }
        return CreateIndex.builder()
                .withNewIndices(List.of(current.describe(id, fragments, snapshot.version())))
                .withRemovedIndices(removed)
                .build();
    }

    private @Nullable Operation removal(Snapshot latest, UUID id) throws IOException {
        IndexSegment segment = BTree.of(latest, tree.column()).segment(id);
        return segment == null
                ? null
                : CreateIndex.builder()
                        .withNewIndices(List.of())
                        .withRemovedIndices(List.of(segment.metadata()))
                        .build();
    }

    private @Nullable Report report(
            OptionalLong version, String action, List<Integer> fragments, int files)
            throws IOException {
        long rows = snapshot.rowCount(fragments);
        String summary = String.format(Locale.ROOT, "%s: %s %,d rows", tree.name(), action, rows);
        return version.isEmpty() ? null : new Report(summary, version.getAsLong(), rows, files);
    }
}
