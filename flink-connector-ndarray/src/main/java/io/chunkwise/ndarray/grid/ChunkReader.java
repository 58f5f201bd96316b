package io.chunkwise.ndarray.grid;

import io.chunkwise.core.io.ReadScheduler;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkDecoder;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** Fetches and decodes one variable's chunks. Its errors name the file and the chunk. */
final class ChunkReader {

    private static final int MAX_WINDOW_BYTES = 4 << 20;

    /**
     * Limits the chunks that are located at once, since the location of a tiny chunk takes far more
     * memory than its cells.
     */
    private static final int MOST_PLANNED_CHUNKS = 1 << 12;

    /** For smaller chunks, the number of threads limits the requests before the budget does. */
    private static final int SMALLEST_FETCH = 1 << 20;

    private static final int FETCH_STEP = 128 << 10;

    private final Storage storage;
    private final Variable variable;
    private final long chunkBytes;
    private final LongAdder chunksRead;
    private final AtomicInteger longestStoredBytes = new AtomicInteger();

    /** Receives a chunk that is valid only during the call. */
    @FunctionalInterface
    interface ChunkHandler {
        void accept(long[] position, Cells cells);
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Fetch(long[] position, StoredChunk chunk, StoredChunk.Part part) {}

    ChunkReader(Storage storage, Placement placement, LongAdder chunksRead) {
        this.storage = storage;
        this.variable = placement.variable();
        this.chunkBytes = placement.chunkBytes();
        this.chunksRead = chunksRead;
    }

    /** The most that reading this many chunks holds at once: stored bytes, and decoded ones. */
    long peakBytes(long chunks) {
        return likelyStoredBytes()
                + chunkBytes
                + (chunks > 1 ? windowBytes(chunks) : 0)
                + variable.chunks().extraBytes(chunks);
    }

    /**
     * The bytes to reserve for {@link #fetchAhead}, estimated from the chunks read so far; 0 if
     * fetching ahead would not pay.
     */
    int fetchBytes(long[] position) {
        if (chunkBytes < SMALLEST_FETCH || variable.chunks().locatesByReading(position)) {
            return 0;
        }
        long longest = longestStoredBytes.get();
        // Whole steps let the pool reuse the buffers.
        long roomy = (longest + longest / 8 + FETCH_STEP) / FETCH_STEP * FETCH_STEP;
        return (int)
                Math.min(
                        likelyStoredBytes(),
                        longest == 0 ? Long.MAX_VALUE : Math.max(SMALLEST_FETCH, roomy));
    }

    /**
     * The chunk, with its stored bytes in memory if they are fewer than the limit; null if it was
     * never written.
     */
    @Nullable StoredChunk fetchAhead(long[] position, int limit) throws IOException {
        StoredChunk chunk = variable.chunks().locate(position);
        if (chunk instanceof StoredChunk.Part part && part.range().length() < limit) {
            return new StoredChunk.InMemory(
                    part.file(), storage.read(part.range()), part.decoder());
        }
        if (chunk instanceof StoredChunk.WholeFile file) {
            try (Bytes start = storage.readStart(file.file(), limit)) {
                if (start == null) {
                    return file.ifMissing().locate();
                }
                if (start.length() < limit) {
                    return new StoredChunk.InMemory(
                            file.file(), start.narrow(0, start.length()), file.decoder());
                }
            }
        }
        return chunk;
    }

    /** Reads the chunk at this position. The caller closes the cells. */
    Cells read(long[] position, SharedParts shared) throws IOException {
        return read(position, variable.chunks().locate(position), shared);
    }

    /** Reads the chunks in any order, neighbours in one request. */
    void readAll(Box positions, SharedParts shared, ChunkHandler handler) throws IOException {
        for (long done = 0, count = positions.size(); done < count; done += MOST_PLANNED_CHUNKS) {
            readSome(positions, done, Math.min(count, done + MOST_PLANNED_CHUNKS), shared, handler);
        }
    }

    private void readSome(
            Box positions, long start, long end, SharedParts shared, ChunkHandler handler)
            throws IOException {
        List<Fetch> fetches = new ArrayList<>();
        for (long ordinal = start; ordinal < end; ordinal++) {
            long[] position = positions.get(ordinal);
            StoredChunk chunk = variable.chunks().locate(position);
            Fetch fetch = chunk == null ? null : pendingFetch(position, chunk, shared);
            if (fetch != null) {
                fetches.add(fetch);
            } else {
                try (Cells cells = read(position, chunk, shared)) {
                    handler.accept(position, cells);
                }
            }
        }
        new ReadScheduler(storage, windowBytes(positions.size()))
                .read(
                        fetches.stream().map(fetch -> fetch.part().range()).toList(),
                        (index, bytes) -> {
                            try (Cells cells = decode(fetches.get(index), bytes, shared)) {
                                handler.accept(fetches.get(index).position(), cells);
                            }
                        });
    }

    /** Reads a chunk that has been located or fetched already. The caller closes the cells. */
    Cells read(long[] position, @Nullable StoredChunk chunk, SharedParts shared)
            throws IOException {
        if (chunk == null) {
            return variable.chunks().fill();
        }
        Fetch fetch = pendingFetch(position, chunk, shared);
        if (fetch != null) {
            return decode(fetch, storage.read(fetch.part().range()), shared);
        }
        if (chunk instanceof StoredChunk.Interleaved interleaved) {
            return interleaved.extract().apply(shared.get(interleaved.part()));
        }
        if (chunk instanceof StoredChunk.InMemory inMemory) {
            return decode(position, chunk, inMemory.decoder(), inMemory.bytes());
        }
        if (chunk instanceof StoredChunk.Computed computed) {
            return computed.cells().get();
        }
        StoredChunk.WholeFile file = (StoredChunk.WholeFile) chunk;
        Bytes stored = storage.readWhole(file.file(), likelyStoredBytes(), maxStoredBytes());
        return stored == null
                ? read(position, file.ifMissing().locate(), shared)
                : decode(position, chunk, file.decoder(), stored);
    }

    /** The part of a file that the chunk still needs, if any. */
    private @Nullable Fetch pendingFetch(long[] position, StoredChunk chunk, SharedParts shared)
            throws IOException {
        if (chunk instanceof StoredChunk.Interleaved interleaved) {
            return shared.has(interleaved.part())
                    ? null
                    : new Fetch(position, chunk, interleaved.part());
        }
        if (chunk instanceof StoredChunk.Part part) {
            checkLength(position, part);
            return new Fetch(position, chunk, part);
        }
        return null;
    }

    private Cells decode(Fetch fetch, Bytes stored, SharedParts shared) throws IOException {
        Cells cells = decode(fetch.position(), fetch.chunk(), fetch.part().decoder(), stored);
        if (fetch.chunk() instanceof StoredChunk.Interleaved interleaved) {
            Cells extracted = interleaved.extract().apply(cells);
            shared.offer(fetch.part(), cells);
            return extracted;
        }
        return cells;
    }

    private Cells decode(long[] position, StoredChunk chunk, ChunkDecoder decoder, Bytes stored)
            throws IOException {
        chunksRead.increment();
        longestStoredBytes.accumulateAndGet(stored.length(), Math::max);
        try {
            return decoder.decode(stored);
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

    private int windowBytes(long chunks) {
        return (int) Math.min(MAX_WINDOW_BYTES, Limits.product(chunks, likelyStoredBytes()));
    }
}
