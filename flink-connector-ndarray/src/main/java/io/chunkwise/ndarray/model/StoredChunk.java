package io.chunkwise.ndarray.model;

import io.chunkwise.core.io.ByteRange;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

/** Where a chunk's bytes are, and how they are decoded. */
@Internal
public sealed interface StoredChunk {

    Path file();

    ChunkDecoder decoder();

    /** A chunk that is a file of its own. If there is no such file, the chunk was never written. */
    record WholeFile(Path file, ChunkDecoder decoder) implements StoredChunk {}

    /** A chunk inside a larger file. */
    record Part(ByteRange range, ChunkDecoder decoder) implements StoredChunk {
        @Override
        public Path file() {
            return range.file();
        }
    }
}
