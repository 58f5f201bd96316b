package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.StoredChunk;

import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/** Chunks that can also be read from another file than their own. */
interface FileChunks extends ChunkGrid {

    /** What a file holds for a position: null if it is a shard without that chunk. */
    record Found(@Nullable StoredChunk chunk) {}

    /** The file that a position belongs to. */
    Path file(long[] position) throws IOException;

    /** Reads a position's stored bytes now. Null if there is no such file. */
    @Nullable Found load(Path file, long[] position) throws IOException;
}
