package io.chunkwise.ndarray.grid;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.LruCache;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;

/**
 * Brings any box of one variable into memory: as a view of its chunk if one chunk holds the whole
 * box, and otherwise assembled from several. Thread-safe.
 */
@Internal
public final class RegionReader {

    private static final int CACHE_ENTRY_OVERHEAD = 256;

    private final Variable variable;
    private final ChunkReader chunks;
    private final long chunkBytes;
    private final int[] chunkShape;
    private final @Nullable LruCache<List<Long>, Cells> cache;
    private final long cacheBytes;

    /** What remains to be done for one region. */
    @FunctionalInterface
    interface Read {
        Region finish(SharedParts shared) throws IOException;
    }

    /**
     * @param cacheAllowance 0, or the bytes in which to keep chunks that later boxes need again. At
     *     least one chunk is then kept.
     */
    public RegionReader(
            Storage storage, Placement placement, long cacheAllowance, LongAdder chunksRead) {
        this.variable = placement.variable();
        this.chunks = new ChunkReader(storage, placement, chunksRead);
        this.chunkBytes = placement.chunkBytes();
        this.chunkShape = variable.chunks().chunkShape();
        long entryBytes = chunkBytes + CACHE_ENTRY_OVERHEAD;
        long entries =
                Math.min(
                        Box.whole(variable.dimensions()).tiles(chunkShape).size(),
                        Math.max(1, cacheAllowance / entryBytes));
        this.cache =
                cacheAllowance > 0
                        ? new LruCache<>((int) Math.min(entries, Integer.MAX_VALUE))
                        : null;
        this.cacheBytes = cacheAllowance > 0 ? entries * entryBytes : 0;
    }

    /** The most that the cache holds. */
    public long cacheBytes() {
        return cacheBytes;
    }

    public long chunksIn(Box box) {
        return box.tiles(chunkShape).size();
    }

    /** The bytes of the region that {@link #read} returns. */
    public long resultBytes(Box box) {
        return isView(box)
                ? chunkBytes
                : Limits.product(Limits.product(span(box)), variable.type().heapBytes());
    }

    /** The further bytes that {@link #read} holds while it runs. */
    public long workingBytes(Box box) {
        Box positions = box.tiles(chunkShape);
        LruCache<List<Long>, Cells> kept = cache;
        if (kept == null) {
            return chunks.peakBytes(positions.size()) - (isView(box) ? chunkBytes : 0);
        }
        boolean cached =
                LongStream.range(0, positions.size())
                        .allMatch(ordinal -> kept.contains(key(positions.get(ordinal))));
        return cached ? 0 : chunks.peakBytes(1);
    }

    /** The caller closes the region's cells. Cells between the box's ranges are arbitrary. */
    public Region read(Box box) throws IOException {
        try (SharedParts shared = new SharedParts()) {
            return read(box, shared);
        }
    }

    /** The bytes to reserve for {@link #fetch}; 0 unless the box lies in one large chunk. */
    int fetchBytes(Box box) {
        return isView(box) ? chunks.fetchBytes(box.tiles(chunkShape).get(0)) : 0;
    }

    /** Fetches the box's one chunk, holding at most the limit, and returns the rest of the read. */
    Read fetch(Box box, int limit) throws IOException {
        long[] position = box.tiles(chunkShape).get(0);
        StoredChunk chunk = chunks.fetchAhead(position, limit);
        return shared -> view(position, chunks.read(position, chunk, shared));
    }

    private Region view(long[] position, Cells chunk) {
        long[] origin = new long[position.length];
        Arrays.setAll(origin, axis -> position[axis] * chunkShape[axis]);
        return Region.at(origin, chunk);
    }

    Region read(Box box, SharedParts shared) throws IOException {
        Box positions = box.tiles(chunkShape);
        if (isView(box)) {
            long[] position = positions.get(0);
            return view(position, chunks.read(position, shared));
        }
        if (resultBytes(box) > Limits.MAX_CHUNK_BYTES) {
            throw new IOException(
                    "One block of '"
                            + variable.name()
                            + "' would be larger than the limit of 1 GiB.");
        }
        Cells target =
                Cells.allocate(
                        variable.type(),
                        LongStream.of(span(box)).mapToInt(Math::toIntExact).toArray());
        if (cache == null) {
            chunks.readAll(
                    positions, shared, (position, cells) -> copy(position, cells, box, target));
        } else {
            // Copying leaves no queued block holding on to a chunk that the cache has dropped.
            for (long ordinal = 0, count = positions.size(); ordinal < count; ordinal++) {
                long[] position = positions.get(ordinal);
                copy(
                        position,
                        cache.get(key(position), () -> chunks.read(position, shared)),
                        box,
                        target);
            }
        }
        return Region.at(
                box.axes().stream().mapToLong(axis -> axis.isEmpty() ? 0 : axis.first()).toArray(),
                target);
    }

    private void copy(long[] position, Cells chunk, Box box, Cells target) {
        int[] from = new int[position.length];
        int[] to = new int[position.length];
        int[] shape = new int[position.length];
        for (int axis = 0; axis < position.length; axis++) {
            long origin = position[axis] * chunkShape[axis];
            long start = Math.max(origin, box.axis(axis).first());
            from[axis] = (int) (start - origin);
            to[axis] = (int) (start - box.axis(axis).first());
            shape[axis] = (int) (Math.min(origin + chunkShape[axis], box.axis(axis).end()) - start);
        }
        chunk.copyTo(from, target, to, shape, variable.type().width());
    }

    private boolean isView(Box box) {
        return cache == null && chunksIn(box) == 1;
    }

    private static long[] span(Box box) {
        return box.axes().stream()
                .mapToLong(axis -> axis.isEmpty() ? 0 : axis.end() - axis.first())
                .toArray();
    }

    private static List<Long> key(long[] position) {
        return LongStream.of(position).boxed().toList();
    }
}
