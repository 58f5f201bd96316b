package io.chunkwise.ndarray.format.hdf5;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/** Finds one chunk without reading the rest of the index. Thread-safe. */
@FunctionalInterface
interface ChunkIndex {

    /**
     * @param address {@link Hdf5File#UNDEFINED} if the chunk was never written
     * @param skippedFilters a bit for each filter that was not applied to this chunk
     */
    record Entry(long address, long length, long skippedFilters) {}

    /** The chunk at a position in the grid of chunks, or null if it was never written. */
    @Nullable Entry find(long[] position) throws IOException;
}
