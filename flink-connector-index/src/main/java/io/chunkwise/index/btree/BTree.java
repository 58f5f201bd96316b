package io.chunkwise.index.btree;

import io.chunkwise.index.dataset.LanceIndexes;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.index.Index;
import org.lance.index.IndexType;
import org.lance.schema.LanceField;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

/**
 * The btree index of one column, in one version of a dataset. It may have no segments yet.
 *
 * @param unindexed the fragments that no segment covers
 */
@Internal
public record BTree(
        String name,
        String column,
        int fieldId,
        KeyType keyType,
        List<IndexSegment> segments,
        List<Integer> unindexed) {

    private static final int VERSION = 0;

    /** The dataset uses a feature whose indexes this release cannot maintain correctly. */
    public static final class UnsupportedException extends IOException {
        private static final long serialVersionUID = 1L;

        UnsupportedException(LanceLocation location, String feature) {
            super(
                    "Cannot maintain the indexes of "
                            + location
                            + ": it has "
                            + feature
                            + ", which this release does not support.");
        }
    }

    /**
     * The segments of all indexes. It refuses a dataset whose indexes do not hold plain row
     * addresses.
     */
    public static List<Index> indexesOf(Snapshot snapshot) throws IOException {
        if (LanceIndexes.hasStableRowIds(snapshot)) {
            throw new UnsupportedException(snapshot.location(), "stable row ids");
        }
        if (LanceIndexes.hasDeferredRemaps(snapshot)) {
            throw new UnsupportedException(snapshot.location(), "deferred index remaps");
        }
        return snapshot.indexes();
    }

    /** The columns that have a btree segment which passes the test, and whose type can be a key. */
    public static List<String> columnsOf(Snapshot snapshot, Predicate<Index> segments)
            throws IOException {
        Set<List<Integer>> indexed =
                snapshot.indexes().stream()
                        .filter(segments)
                        .filter(LanceIndexes::isBTree)
                        .map(Index::fields)
                        .collect(Collectors.toSet());
        List<String> columns = new ArrayList<>();
        if (!indexed.isEmpty()) {
            for (LanceField column : snapshot.storedColumns().byName().values()) {
                if (indexed.contains(List.of(column.getId()))
                        && KeyType.canBeKey(snapshot.field(column.getName()))) {
                    columns.add(column.getName());
                }
            }
        }
        return columns;
    }

    /**
     * The column's existing btree, whoever built it, or else an empty btree with an unused name.
     */
    public static BTree of(Snapshot snapshot, String column) throws IOException {
        KeyType keyType = KeyType.require(snapshot.field(column), snapshot.location());
        List<Index> indexes = indexesOf(snapshot);
        int fieldId = requireNonNull(snapshot.storedColumns().byName().get(column)).getId();
        String name = nameOf(indexes, column, fieldId);
        Map<Integer, FragmentMetadata> fragments = snapshot.fragments();
        Set<Integer> unindexed = new LinkedHashSet<>(fragments.keySet());
        List<IndexSegment> segments = new ArrayList<>();
        for (Index index : indexes) {
            if (index.name().equals(name)) {
                checkUnderstood(index, snapshot.location());
                List<Integer> covered =
                        index.fragments().orElseThrow().stream().filter(unindexed::remove).toList();
                segments.add(new IndexSegment(index, covered, snapshot.rowCount(covered)));
            }
        }
        return new BTree(name, column, fieldId, keyType, segments, List.copyOf(unindexed));
    }

    /** The btrees of the columns that {@link #columnsOf} finds. */
    public static List<BTree> findWithSegment(Snapshot snapshot, Predicate<Index> segments)
            throws IOException {
        List<BTree> trees = new ArrayList<>();
        for (String column : columnsOf(snapshot, segments)) {
            trees.add(of(snapshot, column));
        }
        return trees;
    }

    public @Nullable IndexSegment segment(UUID id) {
        return segments.stream()
                .filter(segment -> segment.id().equals(id))
                .findFirst()
                .orElse(null);
    }

    /** The manifest's entry for a new segment of this index. */
    public Index describe(UUID id, Collection<Integer> fragments, long datasetVersion) {
        // A protobuf Any that has only its field 1, the type.
        String type = LanceIndexes.BTREE_DETAILS;
        byte[] details = ("\n" + (char) type.length() + type).getBytes(UTF_8);
        return Index.builder()
                .uuid(id)
                .name(name)
                .fields(List.of(fieldId))
                .fragments(fragments.stream().sorted().toList())
                .datasetVersion(datasetVersion)
                .indexType(IndexType.BTREE)
                .indexVersion(VERSION)
                .indexDetails(details)
                .createdAt(Instant.now())
                .build();
    }

    private static String nameOf(List<Index> indexes, String column, int fieldId) {
        Optional<String> existing =
                indexes.stream()
                        .filter(
                                index ->
                                        LanceIndexes.isBTree(index)
                                                && index.fields().equals(List.of(fieldId)))
                        .map(Index::name)
                        .min(Comparator.naturalOrder());
        Set<String> taken = indexes.stream().map(Index::name).collect(Collectors.toSet());
        return existing.orElseGet(
                () ->
                        Stream.iterate(column + "_idx", name -> name + "_btree")
                                .filter(name -> !taken.contains(name))
                                .findFirst()
                                .orElseThrow());
    }

    private static void checkUnderstood(Index index, LanceLocation location)
            throws UnsupportedException {
        String subject = "the btree '" + index.name() + "' ";
        if (index.indexVersion() != VERSION) {
            throw new UnsupportedException(
                    location, subject + "of index version " + index.indexVersion());
        }
        if (index.fragments().isEmpty()) {
            throw new UnsupportedException(location, subject + "without a list of its fragments");
        }
        if (index.baseId().isPresent()) {
            throw new UnsupportedException(location, subject + "in the files of another dataset");
        }
    }
}
