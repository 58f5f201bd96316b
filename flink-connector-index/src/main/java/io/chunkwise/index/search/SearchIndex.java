package io.chunkwise.index.search;

import io.chunkwise.index.dataset.LanceIndexes;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.annotation.Internal;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

import org.lance.FragmentMetadata;
import org.lance.index.Index;
import org.lance.index.IndexOptions;
import org.lance.index.IndexParams;
import org.lance.index.IndexType;
import org.lance.index.scalar.ScalarIndexParams;
import org.lance.schema.LanceField;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A vector or full-text index of a top-level column, in one version of a dataset.
 *
 * @param segments in the manifest's order, which has the newest last
 */
@Internal
public record SearchIndex(String name, String column, List<Index> segments) {

    /** With no more processors than this, Lance computes on a single thread. */
    private static final int ONE_THREAD_PROCESSORS = 3;

    /**
     * On a single thread, Lance 7.0.0 hangs for ever when it writes a large part of a full-text
     * index: see lancedb/lancedb#3568. Parts of this size stay below the 8 MiB at which its writer
     * encodes a page.
     */
    private static final long ONE_PAGE_MIB = 6;

    public static List<SearchIndex> allOf(Snapshot snapshot) throws IOException {
        Map<String, List<Index>> byName =
                snapshot.indexes().stream()
                        .filter(
                                index ->
                                        LanceIndexes.isVector(index)
                                                || LanceIndexes.isFullText(index))
                        .collect(
                                Collectors.groupingBy(
                                        Index::name, LinkedHashMap::new, Collectors.toList()));
        List<SearchIndex> found = new ArrayList<>();
        for (List<Index> segments : byName.values()) {
            Index first = segments.get(0);
            for (LanceField column : snapshot.storedColumns().byName().values()) {
                if (first.fields().equals(List.of(column.getId()))
                        && segments.stream().allMatch(segment -> segment.fragments().isPresent())) {
                    found.add(new SearchIndex(first.name(), column.getName(), segments));
                }
            }
        }
        return found;
    }

    /**
     * The request for a full-text build, with a memory limit. By default Lance takes a gigabyte for
     * each processor.
     *
     * @param tokenizer the index's settings, by Lance's names
     */
    public static IndexOptions.Builder fullTextBuild(
            String column, Map<?, ?> tokenizer, long budgetBytes) throws IOException {
        Map<Object, Object> settings = new HashMap<>(tokenizer);
        settings.put("num_workers", 1);
        // In mebibytes. Lance needs as much again to write out what it has gathered.
        long mebibytes = Math.max(1, (budgetBytes / 2) >> 20);
        boolean oneThread = Runtime.getRuntime().availableProcessors() <= ONE_THREAD_PROCESSORS;
        settings.put("memory_limit", oneThread ? Math.min(mebibytes, ONE_PAGE_MIB) : mebibytes);
        ScalarIndexParams params =
                ScalarIndexParams.create(
                        "inverted", new ObjectMapper().writeValueAsString(settings));
        return IndexOptions.builder(
                List.of(column),
                IndexType.INVERTED,
                IndexParams.builder().setScalarIndexParams(params).build());
    }

    public boolean isVector() {
        return LanceIndexes.isVector(segments.get(0));
    }

    /**
     * Lance's statistics of the first segment, which include some settings that the manifest lacks.
     */
    public Map<?, ?> statistics(Snapshot snapshot) throws IOException {
        Map<String, Object> all =
                snapshot.call("read an index of", dataset -> dataset.getIndexStatistics(name));
        if (all.get("indices") instanceof List<?> each && each.get(0) instanceof Map<?, ?> first) {
            return first;
        }
        throw new IOException(
                "The index '"
                        + name
                        + "' of "
                        + snapshot.location()
                        + " does not tell its settings.");
    }

    /** The fragments that no segment covers. */
    public Set<Integer> unindexed(Snapshot snapshot) throws IOException {
        Set<Integer> unindexed = new LinkedHashSet<>(snapshot.fragments().keySet());
        segments.forEach(segment -> segment.fragments().orElseThrow().forEach(unindexed::remove));
        return unindexed;
    }

    /** The fragments of a segment that still exist. */
    public static List<Integer> coveredFragments(Snapshot snapshot, Index segment)
            throws IOException {
        Map<Integer, FragmentMetadata> existing = snapshot.fragments();
        return segment.fragments().orElseThrow().stream().filter(existing::containsKey).toList();
    }
}
