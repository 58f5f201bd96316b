package io.chunkwise.index.maintenance;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.IndexSegment;
import io.chunkwise.index.btree.SegmentFile;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.StoredColumns;

import org.apache.flink.annotation.Internal;

import org.lance.FragmentMetadata;
import org.lance.index.Index;
import org.lance.schema.LanceField;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;

import static java.util.Objects.requireNonNull;

/**
 * Finds the btree entries that an update in place has made wrong. Such an update, a {@code
 * mergeInsert} of only some columns for example, gives rows new keys at their old addresses.
 *
 * <p>Lance then takes the fragment off each segment's list, but leaves the entries in its file.
 * Once any other segment covers the fragment, Lance believes those entries again, and returns or
 * deletes the wrong rows. So the entries must be gone before the fragment is indexed anew.
 *
 * <p>Segments never change, so each is examined once. One thread uses an audit at a time.
 */
@Internal
public final class SegmentAudit {

    private final Map<UUID, Set<Integer>> fragmentsWithEntries = new HashMap<>();
    private final Set<UUID> builtFromCurrentKeys = new HashSet<>();

    /** A task for each segment of these btrees that has wrong entries. */
    List<MaintenanceTask> repairs(Snapshot snapshot, List<BTree> trees) throws IOException {
        List<MaintenanceTask> repairs = new ArrayList<>();
        for (BTree tree : trees) {
            for (IndexSegment segment : tree.segments()) {
                Set<Integer> wrong = new TreeSet<>(unlistedFragments(snapshot, tree, segment));
                wrong.addAll(updatedDuringBuild(snapshot, tree, segment));
                if (!wrong.isEmpty()) {
                    repairs.add(
                            MaintenanceTask.of(
                                    MaintenanceTask.Kind.REPAIR,
                                    tree.column(),
                                    List.copyOf(wrong),
                                    List.of(segment.id())));
                }
            }
        }
        return repairs;
    }

    /** The existing fragments for which a segment has entries, though it does not list them. */
    Set<Integer> unlistedFragments(Snapshot snapshot, BTree tree, IndexSegment segment)
            throws IOException {
        Set<Integer> others = new HashSet<>(snapshot.fragments().keySet());
        segment.metadata().fragments().orElseThrow().forEach(others::remove);
        if (others.isEmpty()) {
            return others;
        }
        Set<Integer> withEntries = fragmentsWithEntries.get(segment.id());
        if (withEntries == null) {
            forgetRemovedSegments(snapshot);
            try (SegmentFile file =
                    SegmentFile.store(snapshot.location(), tree.keyType(), () -> {})
                            .open(segment.id())) {
                // If the segment has as many entries as it covers rows, no entry can belong to
                // another fragment.
                withEntries =
                        file.entries() == segment.rows()
                                ? Set.copyOf(segment.fragments())
                                : file.readFragments();
            }
            fragmentsWithEntries.put(segment.id(), withEntries);
        }
        others.retainAll(withEntries);
        return others;
    }

    /**
     * The fragments that a segment lists, but whose keys changed between the segment's build and
     * its commit. Lance does not treat that as a conflict: see lance-format/lance#6493.
     */
    public Set<Integer> updatedDuringBuild(Snapshot snapshot, BTree tree, IndexSegment segment)
            throws IOException {
        Set<Integer> updated = new HashSet<>();
        if (builtFromCurrentKeys.contains(segment.id())) {
            return updated;
        }
        LanceField key = requireNonNull(snapshot.storedColumns().byName().get(tree.column()));
        try (Snapshot source = snapshot.location().find(segment.metadata().datasetVersion())) {
            for (int id : segment.fragments()) {
                FragmentMetadata read = source == null ? null : source.fragments().get(id);
                if (read != null
                        && !StoredColumns.filesOf(read, key)
                                .equals(StoredColumns.filesOf(snapshot.fragment(id), key))) {
                    updated.add(id);
                }
            }
        }
        if (updated.isEmpty()) {
            forgetRemovedSegments(snapshot);
            builtFromCurrentKeys.add(segment.id());
        }
        return updated;
    }

    private void forgetRemovedSegments(Snapshot snapshot) throws IOException {
        Set<UUID> existing =
                snapshot.indexes().stream().map(Index::uuid).collect(Collectors.toSet());
        fragmentsWithEntries.keySet().retainAll(existing);
        builtFromCurrentKeys.retainAll(existing);
    }
}
