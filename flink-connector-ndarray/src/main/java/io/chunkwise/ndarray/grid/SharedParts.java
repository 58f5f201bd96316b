package io.chunkwise.ndarray.grid;

import io.chunkwise.core.io.ByteRange;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.StoredChunk;

import java.util.HashMap;
import java.util.Map;

import static java.util.Objects.requireNonNull;

/** The decoded parts of files that several variables of one block have a share in. */
final class SharedParts implements AutoCloseable {

    private final Map<ByteRange, Cells> decoded = new HashMap<>();

    boolean has(StoredChunk.Part part) {
        return decoded.containsKey(part.range());
    }

    Cells get(StoredChunk.Part part) {
        return requireNonNull(decoded.get(part.range()));
    }

    void put(StoredChunk.Part part, Cells cells) {
        decoded.put(part.range(), cells);
    }

    @Override
    public void close() {
        decoded.values().forEach(Cells::close);
    }
}
