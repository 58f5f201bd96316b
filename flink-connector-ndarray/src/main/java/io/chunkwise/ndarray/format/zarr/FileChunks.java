package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.StoredChunk;

import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/**
 * Chunks that can also be read from another file than their own, such as the staged or spare copy
 * of a commit.
 */
interface FileChunks extends ChunkGrid {

    /**
     * What an existing file holds for a position. The chunk is null if the file is a shard without
     * that chunk.
     */
    record FileContent(@Nullable StoredChunk chunk) {}

    /** The file that a position belongs to. */
    Path file(long[] position) throws IOException;

    /** Reads a position's stored bytes now. Null if there is no such file. */
    @Nullable FileContent load(Path file, long[] position) throws IOException;
}
