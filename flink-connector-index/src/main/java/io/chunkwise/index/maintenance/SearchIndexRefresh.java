package io.chunkwise.index.maintenance;

import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.HiddenIndexes;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.StoredColumns;
import io.chunkwise.index.search.IndexCreation;
import io.chunkwise.index.search.SearchIndex;

import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.FragmentMetadata;
import org.lance.index.Index;
import org.lance.index.IndexOptions;
import org.lance.index.IndexType;
import org.lance.index.OptimizeOptions;
import org.lance.operation.CreateIndex;
import org.lance.operation.Operation;
import org.lance.schema.LanceField;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;

import static java.util.Objects.requireNonNull;

/**
 * Has Lance add the rows that a vector or full-text index lacks. They go into one new segment,
 * which also takes over the newest segments of like size, so that the number of segments stays
 * logarithmic.
 */
final class SearchIndexRefresh {

    private final Snapshot snapshot;
    private final SearchIndex index;
    private final Set<Integer> unindexed;

    private SearchIndexRefresh(Snapshot snapshot, SearchIndex index) throws IOException {
        this.snapshot = snapshot;
        this.index = index;
        this.unindexed = index.unindexed(snapshot);
    }

    /** Returns null if there was nothing to do, or another commit came in the way. */
    static @Nullable Report run(Snapshot snapshot, String name, long budgetBytes)
            throws IOException {
        for (SearchIndex index : SearchIndex.allOf(snapshot)) {
            if (index.name().equals(name) && !index.unindexed(snapshot).isEmpty()) {
                return new SearchIndexRefresh(snapshot, index).run(budgetBytes);
            }
        }
        return null;
    }

    private @Nullable Report run(long budgetBytes) throws IOException {
        snapshot.storedColumns().requireCompleteEverywhere(List.of(snapshot.field(index.column())));
        HiddenIndexes.refuseRecent(snapshot);
        long rows = snapshot.rowCount(unindexed);
        OptionalLong version;
        try {
            boolean outdated = mayHoldOldValues();
            List<Index> absorbed = outdated ? index.segments() : newestOfLikeSize(rows);
            version =
                    index.isVector()
                            ? OptionalLong.of(addVectors(absorbed, outdated))
                            : addTexts(absorbed, budgetBytes);
        } catch (IOException e) {
            if (Commits.isConflict(e)) {
                return null;
            }
            throw e;
        }
        String summary = String.format(Locale.ROOT, "%s: indexed %,d rows", index.name(), rows);
        return version.isEmpty()
                ? null
                : new Report(summary, version.getAsLong(), rows, unindexed.size());
    }

    /**
     * After an update in place, Lance takes the fragment off its segment's list but leaves the old
     * values there. Once the fragment is indexed again, searches find its rows twice, also after a
     * merge. So the whole index must then be built again.
     */
    private boolean mayHoldOldValues() throws IOException {
        for (int id : unindexed) {
            FragmentMetadata fragment = snapshot.fragment(id);
            if (StoredColumns.wasUpdatedInPlace(fragment)
                    && !StoredColumns.filesOf(fragment, field())
                            .contains(Snapshot.firstFile(fragment))) {
                return true;
            }
        }
        return false;
    }

    /**
     * The newest segments, for as long as each has at most twice the rows of all newer segments and
     * the new rows together.
     */
    private List<Index> newestOfLikeSize(long newRows) throws IOException {
        List<Index> segments = index.segments();
        long rows = newRows;
        int first = segments.size();
        for (; first > 0; first--) {
            long own =
                    snapshot.rowCount(
                            SearchIndex.coveredFragments(snapshot, segments.get(first - 1)));
            if (own > 2 * rows) {
                break;
            }
            rows += own;
        }
        return segments.subList(first, segments.size());
    }

    private long addVectors(List<Index> absorbed, boolean rebuild) throws IOException {
        if (rebuild) {
            IndexCreation.rebuildVector(snapshot, index);
        } else {
            OptimizeOptions options =
                    OptimizeOptions.builder()
                            .indexNames(List.of(index.name()))
                            .numIndicesToMerge(absorbed.size())
                            .build();
            snapshot.run(action(), dataset -> dataset.optimizeIndices(options));
        }
        // Either call has moved the dataset on to the version that it made.
        return snapshot.call("read", Dataset::version);
    }

    /**
     * Indexes the rows of the absorbed segments again from the table, instead of merging the
     * segments. Lance 7.0.0 aborts the process when it merges a full-text segment that a compaction
     * has remapped: see lance-format/lance#8310.
     */
    private OptionalLong addTexts(List<Index> absorbed, long budgetBytes) throws IOException {
        Set<Integer> fragments = new TreeSet<>(unindexed);
        for (Index segment : absorbed) {
            fragments.addAll(SearchIndex.coveredFragments(snapshot, segment));
        }
        Map<?, ?> tokenizer = (Map<?, ?>) requireNonNull(index.statistics(snapshot).get("params"));
        IndexOptions options =
                SearchIndex.fullTextBuild(index.column(), tokenizer, budgetBytes)
                        .withIndexName(index.name())
                        .replace(true)
                        .withFragmentIds(List.copyOf(fragments))
                        .build();
        // For chosen fragments, Lance writes the parts of a segment and commits nothing.
        Index segment = snapshot.call(action(), dataset -> dataset.createIndex(options));
        String id = segment.uuid().toString();
        snapshot.run(
                action(),
                dataset -> dataset.mergeIndexMetadata(id, IndexType.INVERTED, Optional.empty()));
        Operation operation =
                CreateIndex.builder()
                        .withNewIndices(List.of(segment))
                        .withRemovedIndices(absorbed)
                        .build();
        OptionalLong version =
                Commits.publish(
                        snapshot.location(),
                        Map.of("chunkwise.refresh", index.name()),
                        latest -> isCurrent(latest, fragments) ? operation : null);
        if (version.isEmpty()) {
            snapshot.location().resolve("_indices/" + id).discard();
        }
        return version;
    }

    /** Whether the index still has the same segments, and the fragments the same texts. */
    private boolean isCurrent(Snapshot latest, Set<Integer> fragments) throws IOException {
        for (int id : fragments) {
            FragmentMetadata now = latest.fragments().get(id);
            if (now == null
                    || !StoredColumns.filesOf(now, field())
                            .equals(StoredColumns.filesOf(snapshot.fragment(id), field()))) {
                return false;
            }
        }
        return latest.indexes().stream()
                .filter(segment -> segment.name().equals(index.name()))
                .map(Index::uuid)
                .toList()
                .equals(index.segments().stream().map(Index::uuid).toList());
    }

    private LanceField field() throws IOException {
        return requireNonNull(snapshot.storedColumns().byName().get(index.column()));
    }

    private String action() {
        return "refresh the index '" + index.name() + "' of";
    }
}
