package io.chunkwise.ndarray.grid;

import io.chunkwise.core.io.ByteRange;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.StoredChunk;

import java.util.HashMap;
import java.util.Map;

import static java.util.Objects.requireNonNull;

/**
 * Keeps the decoded parts of files in which several variables are interleaved, so that one block
 * decodes each part once.
 */
final class SharedParts implements AutoCloseable {

    private final Map<ByteRange, Cells> decoded = new HashMap<>();
    private long heldBytes;

    boolean has(StoredChunk.Part part) {
        return decoded.containsKey(part.range());
    }

    Cells get(StoredChunk.Part part) {
        return requireNonNull(decoded.get(part.range()));
    }

    /**
     * Takes ownership of the cells. Once the limit is reached they are closed at once, and the next
     * variable reads the part again.
     */
    void offer(StoredChunk.Part part, Cells cells) {
        if (heldBytes < StoredChunk.Interleaved.SHARED_BYTES
                && decoded.putIfAbsent(part.range(), cells) == null) {
            heldBytes += cells.heldBytes();
        } else {
            cells.close();
        }
    }

    @Override
    public void close() {
        decoded.values().forEach(Cells::close);
    }
}
