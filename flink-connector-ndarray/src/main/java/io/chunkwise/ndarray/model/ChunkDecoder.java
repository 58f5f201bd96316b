package io.chunkwise.ndarray.model;

import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;

import java.io.IOException;

/** Turns a chunk's stored bytes into its cells. Thread-safe. */
@Internal
@FunctionalInterface
public interface ChunkDecoder {

    /**
     * Decodes a chunk. The result may be a view of the input, but the input is never changed.
     *
     * @param stored the decoder owns these bytes, and closes them as early as it can
     * @throws IOException with the cause alone: the caller names the file and the chunk
     */
    Cells decode(Bytes stored) throws IOException;
}
