package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.lance.Dataset;
import org.lance.index.Index;
import org.lance.index.IndexCriteria;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** What is known about the kinds of index that Lance builds. */
@Internal
public final class LanceIndexes {

    public static final String BTREE_DETAILS = "/lance.table.BTreeIndexDetails";

    private static final String VECTOR_DETAILS = ".VectorIndexDetails";
    private static final String FULL_TEXT_DETAILS = ".InvertedIndexDetails";

    /** Lance's record of the compactions whose indexes have not been remapped yet. */
    private static final String DEFERRED_REMAPS = "__lance_frag_reuse";

    /** Lance names the indexes that it keeps for itself like this. */
    private static final String SYSTEM_PREFIX = "__lance_";

    /**
     * The kinds of index that cannot make a filter wrong. Tests show that for btrees and bitmaps,
     * and a comparison never uses a vector or full-text index.
     */
    private static final List<String> HARMLESS_DETAILS =
            List.of(BTREE_DETAILS, ".BitmapIndexDetails", VECTOR_DETAILS, FULL_TEXT_DETAILS);

    private LanceIndexes() {}

    public static boolean isBTree(Index index) {
        return hasDetails(index, BTREE_DETAILS);
    }

    public static boolean isVector(Index index) {
        return hasDetails(index, VECTOR_DETAILS);
    }

    /** Whether this is a vector index of the type IVF_RQ. */
    public static boolean isRq(Snapshot snapshot, Index index) throws IOException {
        if (!isVector(index)) {
            return false;
        }
        IndexCriteria named = new IndexCriteria.Builder().hasName(index.name()).build();
        return snapshot.call("read an index of", dataset -> dataset.describeIndices(named)).stream()
                .anyMatch(description -> "IVF_RQ".equals(description.getIndexType()));
    }

    public static boolean isFullText(Index index) {
        return hasDetails(index, FULL_TEXT_DETAILS);
    }

    public static boolean isSystemIndex(Index index) {
        return index.name().startsWith(SYSTEM_PREFIX);
    }

    public static boolean hasDeferredRemaps(Snapshot snapshot) throws IOException {
        return snapshot.indexes().stream().anyMatch(index -> index.name().equals(DEFERRED_REMAPS));
    }

    public static boolean hasStableRowIds(Snapshot snapshot) throws IOException {
        return snapshot.call("read", Dataset::hasStableRowIds);
    }

    /**
     * Whether Lance may use its indexes to filter a fragment. Lance uses either all indexes or
     * none, and in 7.0.0 some kinds lose rows: see lance-format/lance#7434, #8221 and #8504. An
     * index may also still hold the old values of a fragment that was updated in place.
     */
    static boolean canFilter(Snapshot snapshot, int fragment) throws IOException {
        return !hasStableRowIds(snapshot)
                && !StoredColumns.wasUpdatedInPlace(snapshot.fragment(fragment))
                && snapshot.indexes().stream().allMatch(LanceIndexes::isHarmless);
    }

    private static boolean isHarmless(Index index) {
        return HARMLESS_DETAILS.stream().anyMatch(type -> hasDetails(index, type));
    }

    /** The details are a protobuf Any, which holds the name of their type as text. */
    private static boolean hasDetails(Index index, String type) {
        return index.indexDetails()
                .map(details -> new String(details, StandardCharsets.ISO_8859_1).contains(type))
                .orElse(false);
    }
}
