package io.chunkwise.ndarray.model;

import io.chunkwise.core.io.ByteRange;
import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.function.SupplierWithException;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.function.UnaryOperator;

/** Where a chunk's bytes are, and how they are decoded. */
@Internal
public sealed interface StoredChunk {

    Path file();

    /**
     * A chunk that is a file of its own.
     *
     * @param ifMissing asked if there is no such file; it returns null if the chunk was never
     *     written
     */
    record WholeFile(Path file, ChunkDecoder decoder, FallbackLocator ifMissing)
            implements StoredChunk {}

    /** Looks further for a chunk whose file is missing. */
    @FunctionalInterface
    interface FallbackLocator {
        @Nullable StoredChunk locate() throws IOException;
    }

    /** A chunk inside a larger file. */
    record Part(ByteRange range, ChunkDecoder decoder) implements StoredChunk {
        @Override
        public Path file() {
            return range.file();
        }
    }

    /**
     * A chunk whose bytes are interleaved with those of other variables, as a pixel's bands are.
     * Variables of one block that name the same part share one fetch and one decoding of it.
     *
     * @param part its decoder must not return a view of the stored bytes
     * @param extract copies this variable's cells out of the decoded part, which it leaves open
     */
    record Interleaved(Part part, UnaryOperator<Cells> extract) implements StoredChunk {

        /** A block keeps decoded parts for its other variables, up to this many bytes in all. */
        public static final int SHARED_BYTES = 4 << 20;

        /** The {@link ChunkGrid#extraBytes} of this many chunks, with parts of this size. */
        public static long extraBytes(long chunks, long partBytes) {
            return Math.min(Limits.product(chunks, partBytes), SHARED_BYTES + 2 * partBytes)
                    + partBytes;
        }

        @Override
        public Path file() {
            return part.file();
        }
    }

    /** A chunk whose stored bytes are already in memory. The decoder closes them. */
    record InMemory(Path file, Bytes bytes, ChunkDecoder decoder) implements StoredChunk {}

    /** A chunk that is worked out rather than fetched. Its errors name the file themselves. */
    record Computed(Path file, SupplierWithException<Cells, IOException> cells)
            implements StoredChunk {}
}
