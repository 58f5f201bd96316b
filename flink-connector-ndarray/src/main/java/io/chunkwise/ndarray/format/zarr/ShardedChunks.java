package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.core.io.ByteRange;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.core.memory.LruCache;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.StoredChunk;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;

/** Chunks inside shards, each fetched by its byte range. */
final class ShardedChunks implements FileChunks {

    private static final int CACHED_INDEX_BYTES = 4 << 20;
    private static final int ENTRY_OVERHEAD = 512;

    private final Storage storage;
    private final ZarrChunks.Keys keys;
    private final Sharding sharding;
    private final LruCache<Path, Optional<Shard>> shards;

    private record Shard(long length, Cells index) {}

    ShardedChunks(Storage storage, ZarrChunks.Keys keys, Sharding sharding) {
        this.storage = storage;
        this.keys = keys;
        this.sharding = sharding;
        this.shards =
                new LruCache<>(
                        1
                                + CACHED_INDEX_BYTES
                                        / (ENTRY_OVERHEAD
                                                + sharding.indexDecoder().encodedLength()));
    }

    @Override
    public int[] chunkShape() {
        return sharding.inner().type().withComplexAxis(sharding.inner().shape(), 2);
    }

    @Override
    public int[] fileShape() {
        return sharding.shardShape();
    }

    @Override
    public @Nullable StoredChunk locate(long[] position) throws IOException {
        Path file = file(position);
        Shard shard = shards.get(file, () -> readIndex(file)).orElse(null);
        return shard == null ? null : part(file, shard, position);
    }

    @Override
    public Path file(long[] position) throws IOException {
        long[] ofShard = new long[sharding.rank()];
        Arrays.setAll(ofShard, axis -> position[axis] / sharding.chunksAlong(axis));
        return keys.file(ofShard);
    }

    @Override
    public @Nullable FileContent load(Path file, long[] position) throws IOException {
        Shard shard = readIndex(file).orElse(null);
        if (shard == null) {
            return null;
        }
        StoredChunk.Part part = part(file, shard, position);
        return new FileContent(
                part == null
                        ? null
                        : new StoredChunk.InMemory(
                                file, storage.read(part.range()), part.decoder()));
    }

    private StoredChunk.@Nullable Part part(Path file, Shard shard, long[] position)
            throws IOException {
        int[] inShard = new int[sharding.rank()];
        Arrays.setAll(inShard, axis -> (int) (position[axis] % sharding.chunksAlong(axis)));
        try {
            Sharding.Entry entry = sharding.entry(shard.index(), inShard, shard.length());
            return entry == null
                    ? null
                    : new StoredChunk.Part(
                            new ByteRange(file, entry.offset(), entry.length()),
                            sharding.innerDecoder());
        } catch (IOException e) {
            throw new IOException(file + ": " + e.getMessage(), e);
        }
    }

    @Override
    public Cells fill() {
        return sharding.fill();
    }

    private Optional<Shard> readIndex(Path file) throws IOException {
        FileStatus status = storage.status(file);
        if (status == null) {
            return Optional.empty();
        }
        try {
            Sharding.Entry at = sharding.indexEntry(status.getLen());
            Bytes stored = storage.read(new ByteRange(file, at.offset(), at.length()));
            return Optional.of(new Shard(status.getLen(), sharding.indexDecoder().decode(stored)));
        } catch (IOException e) {
            throw new IOException(
                    file + ": the shard's index cannot be read: " + e.getMessage(), e);
        }
    }
}
