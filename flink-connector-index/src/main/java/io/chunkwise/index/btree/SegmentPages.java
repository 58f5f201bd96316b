package io.chunkwise.index.btree;

import io.chunkwise.index.dataset.Batch;

import org.apache.flink.annotation.Internal;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/** All that a query may do with a segment: find pages, and read those. */
@Internal
public interface SegmentPages extends Closeable {

    /** The pages whose range holds the key. */
    IntStream pagesOf(Key key) throws IOException;

    /** About how many bytes a page takes. */
    long pageBytes();

    /** Reads ascending pages in one request. Each batch is a page of keys and row addresses. */
    List<Batch> read(List<Integer> pages) throws IOException;

    /** Opens the segments of one index. */
    @FunctionalInterface
    interface Store<S extends SegmentPages> {
        S open(UUID segment) throws IOException;
    }
}
