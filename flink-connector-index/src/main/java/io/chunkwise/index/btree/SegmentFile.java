package io.chunkwise.index.btree;

import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Window;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.Set;

/** What maintenance may do with a segment, beyond what a query may. */
@Internal
public interface SegmentFile extends SegmentPages {

    /** The plan of a whole-file scan: windows of whole pages, each read in one request. */
    Piece.Sequence<Window> scanAll(long windowBytes) throws IOException;

    /**
     * The number of entries in the segment, including the entries of rows that have been deleted
     * since.
     */
    long entries();

    /** The ids of the table's fragments that the entries point into. This reads every entry. */
    Set<Integer> readFragments() throws IOException;

    /**
     * Returns a store that opens the segments of a dataset's btree.
     *
     * @param onRead runs for each request to storage
     */
    static Store<SegmentFile> store(LanceLocation dataset, KeyType keyType, Runnable onRead) {
        return segment -> LanceSegmentFile.open(dataset, segment, keyType, onRead);
    }
}
