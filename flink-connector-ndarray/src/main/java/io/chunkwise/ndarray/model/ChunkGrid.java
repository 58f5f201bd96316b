package io.chunkwise.ndarray.model;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Optional;
import java.util.stream.IntStream;

/** A variable's storage: chunks of one shape, found on demand and never listed. Thread-safe. */
@Internal
public interface ChunkGrid {

    /** Cells along each dimension. A chunk at the edge may reach past the variable's end. */
    int[] chunkShape();

    /**
     * The shape, in cells, of the chunks that share a file. Fetching them together saves requests.
     */
    default int[] fileShape() {
        return chunkShape();
    }

    /**
     * The bytes of heap that reading this many chunks needs beyond their stored and decoded bytes.
     */
    default long extraBytes(long chunks) {
        return 0;
    }

    /** The chunk at this position in the grid of chunks, or null if it was never written. */
    @Nullable StoredChunk locate(long[] position) throws IOException;

    /**
     * Whether {@link #locate} fetches this chunk's bytes, rather than only saying where they are.
     */
    default boolean locatesByReading(long[] position) {
        return false;
    }

    /** The content of a chunk that was never written. Closing it does nothing. */
    Cells fill();

    /** Why the chunks cannot be read, if so. The dataset's other variables are not affected. */
    default Optional<String> refusal() {
        return Optional.empty();
    }

    /** The storage of a variable that can be described but not read. */
    static ChunkGrid refused(int rank, String reason) {
        return new ChunkGrid() {
            @Override
            public int[] chunkShape() {
                return IntStream.range(0, rank).map(axis -> 1).toArray();
            }

            @Override
            public StoredChunk locate(long[] position) throws IOException {
                throw new IOException(reason);
            }

            @Override
            public Cells fill() {
                throw new IllegalStateException(reason);
            }

            @Override
            public Optional<String> refusal() {
                return Optional.of(reason);
            }
        };
    }
}
