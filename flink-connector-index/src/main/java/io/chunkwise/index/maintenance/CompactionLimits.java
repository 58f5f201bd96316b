package io.chunkwise.index.maintenance;

import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.index.dataset.FragmentScan;
import io.chunkwise.index.dataset.LanceIndexes;
import io.chunkwise.index.dataset.ListLayouts;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.StoredColumns;
import io.chunkwise.index.dataset.Window;
import io.chunkwise.index.row.ArrowTypes;

import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.FragmentMetadata;
import org.lance.index.Index;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Says which rows would not survive a compaction by Lance 7.0.0, so that they are left alone. */
final class CompactionLimits {

    private static final long WINDOW_BYTES = 4 << 20;

    private CompactionLimits() {}

    static void require(Snapshot snapshot) throws IOException {
        String obstacle = obstacle(snapshot);
        if (obstacle != null) {
            throw new IOException("Cannot compact " + snapshot.location() + ": " + obstacle + ".");
        }
    }

    /** Why no fragment of this version can be compacted, or null. */
    static @Nullable String obstacle(Snapshot snapshot) throws IOException {
        for (Index index : snapshot.indexes()) {
            if (index.fragments().isEmpty()) {
                return "the index '" + index.name() + "' does not list its fragments";
            }
            if (LanceIndexes.isRq(snapshot, index)) {
                return "the index '"
                        + index.name()
                        + "' has the type IVF_RQ, and would miss about half of the rows afterwards";
            }
        }

        for (Field column : snapshot.call("read the schema of", Dataset::getSchema).getFields()) {
            // See lance-format/lance#7955 and #8069.
            if (ArrowTypes.isStoredWhole(column)) {
                return "the column '"
                        + column.getName()
                        + "' holds blobs or packed structs, and Lance can lose blobs that follow an empty or NULL one";
            }
        }
        return null;
    }

    /**
     * Whether the schema allows another writer to store a file that Lance misreads. Such a file
     * cannot be recognised, so only {@link OwnFiles} are compacted then.
     */
    static boolean mayBeMisread(Snapshot snapshot) throws IOException {
        return ListLayouts.formatHasLayouts(snapshot.format())
                && snapshot.schema().getFields().stream()
                        .anyMatch(CompactionLimits::holdsListInNullableStruct);
    }

    /**
     * Whether some index may still hold entries for a fragment that it has stopped listing. Lance
     * would follow them to a fragment that is gone, and fail: see lance-format/lance#5321.
     */
    static boolean awaitsReindexing(Snapshot snapshot, FragmentMetadata fragment)
            throws IOException {
        if (!StoredColumns.wasUpdatedInPlace(fragment)) {
            return false;
        }
        Set<String> lacking = new HashSet<>();
        snapshot.indexes().stream()
                .filter(index -> !LanceIndexes.isSystemIndex(index))
                .forEach(index -> lacking.add(index.name()));
        for (Index index : snapshot.indexes()) {
            if (index.fragments().orElse(List.of()).contains(fragment.getId())) {
                lacking.remove(index.name());
            }
        }
        return !lacking.isEmpty();
    }

    /**
     * How many of these fragments, from the first on, can become one file. Lance picks that file's
     * page layouts itself, and those do not suit all lists: see {@link ListLayouts}.
     */
    static int countCombinable(Snapshot snapshot, List<Integer> fragments) throws IOException {
        List<String> lists =
                snapshot.schema().getFields().stream()
                        .filter(ListLayouts::holdsList)
                        .map(Field::getName)
                        .toList();
        if (lists.isEmpty() || !ListLayouts.formatHasLayouts(snapshot.format())) {
            return fragments.size();
        }
        ListLayouts layouts = new ListLayouts(snapshot.format());
        for (int count = 0; count < fragments.size(); count++) {
            FragmentScan scan =
                    new FragmentScan(snapshot, fragments.get(count), lists, WINDOW_BYTES);
            for (Piece<Window> next = scan.next(); next != null; next = scan.next()) {
                try (Window window = next.load()) {
                    window.batches().forEach(batch -> layouts.add(batch.columns()));
                }
            }
            if (!layouts.suitAllBatches()) {
                return count;
            }
        }
        return fragments.size();
    }

    private static boolean holdsListInNullableStruct(Field field) {
        return (field.getType() instanceof ArrowType.Struct
                        && field.isNullable()
                        && ListLayouts.holdsList(field))
                || field.getChildren().stream()
                        .anyMatch(CompactionLimits::holdsListInNullableStruct);
    }
}
