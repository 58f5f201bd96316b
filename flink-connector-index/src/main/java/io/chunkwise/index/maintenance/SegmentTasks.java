package io.chunkwise.index.maintenance;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.HiddenIndexes;
import io.chunkwise.index.btree.RowMapping;
import io.chunkwise.index.btree.Segment;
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
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * The tasks that write a segment and publish it. Each returns a line that says what was done, or
 * null if the task turned out to be outdated.
 *
 * @param onRead runs, on any thread, for each request to storage
 */
record SegmentTasks(Snapshot snapshot, BTree tree, SegmentMaker maker, Runnable onRead) {

    @Nullable String build(List<Integer> planned) throws IOException, InterruptedException {
        List<Integer> fragments =
                tree.unindexed().stream().filter(Set.copyOf(planned)::contains).toList();
        boolean done =
                !fragments.isEmpty()
                        && add(
                                fragments,
                                Set.of(),
                                folder ->
                                        maker.build(
                                                snapshot,
                                                tree.column(),
                                                fragments,
                                                onRead,
                                                folder));
        return done ? report("indexed", fragments) : null;
    }

    @Nullable String merge(List<UUID> segments) throws IOException, InterruptedException {
        List<SegmentMaker.Input> inputs = new ArrayList<>();
        List<Integer> fragments = new ArrayList<>();
        for (Segment segment : tree.segments()) {
            if (segments.contains(segment.id())) {
                inputs.add(
                        new SegmentMaker.Input(
                                segment.id(), new RowMapping(snapshot, segment.fragments())));
                fragments.addAll(segment.fragments());
            }
        }
        boolean done =
                inputs.size() == segments.size()
                        && !fragments.isEmpty()
                        && addMerged(fragments, inputs);
        return done ? report("merged " + inputs.size() + " segments of", fragments) : null;
    }

    @Nullable String remap(UUID id) throws IOException, InterruptedException {
        Segment segment =
                tree.segments().stream()
                        .filter(candidate -> candidate.id().equals(id))
                        .findFirst()
                        .orElse(null);
        Compacted moved = segment == null ? null : Compacted.find(snapshot, tree, segment);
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
        return addMerged(fragments, List.of(new SegmentMaker.Input(id, rows)))
                ? report("remapped", List.of(moved.target()))
                : null;
    }

    private boolean addMerged(List<Integer> fragments, List<SegmentMaker.Input> inputs)
            throws IOException, InterruptedException {
        Set<UUID> replaced =
                inputs.stream().map(SegmentMaker.Input::segment).collect(Collectors.toSet());
        SegmentPages.Store<SegmentFile> store =
                SegmentFile.store(snapshot.location(), tree.keys(), onRead);
        return add(fragments, replaced, folder -> maker.merge(store, inputs, folder));
    }

    @FunctionalInterface
    private interface Making {
        long into(LanceLocation folder) throws IOException, InterruptedException;
    }

    private boolean add(List<Integer> fragments, Set<UUID> replaced, Making making)
            throws IOException, InterruptedException {
        UUID id = UUID.randomUUID();
        LanceLocation folder = Segment.folder(snapshot.location(), id);
        try {
            long entries = making.into(folder);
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
        boolean published =
                Commits.publish(
                        snapshot.location(),
                        HiddenIndexes.NONE,
                        latest -> addition(latest, id, Set.copyOf(fragments), replaced));
        if (!published) {
            folder.discard();
        }
        return published;
    }

    /** Adds a segment in place of others, and drops those that cover nothing and await no remap. */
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
        List<Index> removed = new ArrayList<>();
        for (Segment segment : current.segments()) {
            if (replaced.contains(segment.id())
                    || (segment.fragments().isEmpty()
                            && Compacted.find(latest, current, segment) == null)) {
                removed.add(segment.metadata());
            } else if (!Collections.disjoint(fragments, segment.fragments())) {
                return null;
            }
        }
        return CreateIndex.builder()
                .withNewIndices(List.of(current.describe(id, fragments, snapshot.version())))
                .withRemovedIndices(removed)
                .build();
    }

    private String report(String action, List<Integer> fragments) throws IOException {
        return String.format(
                Locale.ROOT, "%s: %s %,d rows", tree.name(), action, snapshot.rowCount(fragments));
    }
}
