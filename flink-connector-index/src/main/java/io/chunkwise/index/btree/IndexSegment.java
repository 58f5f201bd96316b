package io.chunkwise.index.btree;

import io.chunkwise.index.dataset.LanceLocation;

import org.apache.flink.annotation.Internal;

import org.lance.index.Index;

import java.util.List;
import java.util.UUID;

/**
 * One segment of a btree index.
 *
 * @param fragments the fragments that the segment covers and that still exist
 * @param rows the number of live rows in those fragments
 */
@Internal
public record IndexSegment(Index metadata, List<Integer> fragments, long rows) {

    static final String PAGES_FILE = "page_data.lance";
    static final String LOOKUP_FILE = "page_lookup.lance";
    static final String PAGE_ROWS_KEY = "batch_size";
    static final String PARTITIONED_KEY = "range_partitioned";

    public UUID id() {
        return metadata.uuid();
    }

    public static LanceLocation folder(LanceLocation dataset, UUID id) {
        return dataset.resolve("_indices/" + id);
    }
}
