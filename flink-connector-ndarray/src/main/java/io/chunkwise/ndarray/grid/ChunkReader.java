package io.chunkwise.ndarray.grid;

import io.chunkwise.core.io.ReadScheduler;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;

/** Fetches and decodes one variable's chunks. Its errors name the file and the chunk. */
final class ChunkReader {

    private static final int MAX_WINDOW = 4 << 20;

    private final Storage storage;
    private final Variable variable;
    private final long chunkBytes;
    private final LongAdder chunksRead;

    /** Receives a chunk that is valid only during the call. */
    @FunctionalInterface
    interface ChunkHandler {
        void accept(long[] position, Cells cells);
    }

    ChunkReader(Storage storage, Placement placement, LongAdder chunksRead) {
        this.storage = storage;
        this.variable = placement.variable();
        this.chunkBytes = placement.chunkBytes();
        this.chunksRead = chunksRead;
    }

    /** The most that reading this many chunks holds at once: stored bytes, and decoded ones. */
    long peakBytes(long chunks) {
        return likelyStoredBytes() + chunkBytes + (chunks > 1 ? window(chunks) : 0);
    }

    /** The caller closes the cells. */
    Cells read(long[] position) throws IOException {
        return read(position, variable.chunks().locate(position));
    }

    /** Reads the chunks in any order, neighbours in one request. */
    void readAll(Box positions, ChunkHandler handler) throws IOException {
        List<long[]> partPositions = new ArrayList<>();
        List<StoredChunk.Part> parts = new ArrayList<>();
        for (long ordinal = 0, count = positions.size(); ordinal < count; ordinal++) {
            long[] position = positions.get(ordinal);
            StoredChunk chunk = variable.chunks().locate(position);
            if (chunk instanceof StoredChunk.Part part) {
                checkLength(position, part);
                partPositions.add(position);
                parts.add(part);
            } else {
                try (Cells cells = read(position, chunk)) {
                    handler.accept(position, cells);
                }
            }
        }
        new ReadScheduler(storage, window(positions.size()))
                .read(
                        parts.stream().map(StoredChunk.Part::range).toList(),
                        (index, bytes) -> {
                            try (Cells cells =
                                    decode(partPositions.get(index), parts.get(index), bytes)) {
                                handler.accept(partPositions.get(index), cells);
                            }
                        });
    }

    private Cells read(long[] position, @Nullable StoredChunk chunk) throws IOException {
        if (chunk instanceof StoredChunk.Part part) {
            checkLength(position, part);
            return decode(position, part, storage.read(part.range()));
        }
        Bytes stored =
                chunk == null
                        ? null
                        : storage.readWhole(chunk.file(), likelyStoredBytes(), maxStoredBytes());
        return chunk == null || stored == null
                ? variable.chunks().fill()
                : decode(position, chunk, stored);
    }

    private Cells decode(long[] position, StoredChunk chunk, Bytes stored) throws IOException {
        chunksRead.increment();
        try {
            return chunk.decoder().decode(stored);
        } catch (IOException e) {
            throw corrupt(position, chunk, String.valueOf(e.getMessage()), e);
        }
    }

    private void checkLength(long[] position, StoredChunk.Part part) throws IOException {
        if (part.range().length() > maxStoredBytes()) {
            throw corrupt(
                    position, part, "it claims " + part.range().length() + " stored bytes", null);
        }
    }

    private IOException corrupt(
            long[] position, StoredChunk chunk, String problem, @Nullable IOException cause) {
        return new IOException(
                String.format(
                        Locale.ROOT,
                        "%s: chunk %s of '%s' is truncated or corrupt: %s",
                        chunk.file(),
                        Arrays.toString(position),
                        variable.name(),
                        problem),
                cause);
    }

    /** Data that does not compress grows a little. */
    private int likelyStoredBytes() {
        return (int) (chunkBytes + chunkBytes / 128 + 256);
    }

    /** A filter can widen cells eightfold, and a shard that is read whole has an index. */
    private int maxStoredBytes() {
        return (int) Math.min(Bytes.MAX_LENGTH, Math.max(Limits.MAX_UNSIZED_BYTES, 2 * chunkBytes));
    }

    private int window(long chunks) {
        return (int) Math.min(MAX_WINDOW, Limits.product(chunks, likelyStoredBytes()));
    }
}
