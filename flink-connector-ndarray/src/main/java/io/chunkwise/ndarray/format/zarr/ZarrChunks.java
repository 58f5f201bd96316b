package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkDecoder;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.StoredChunk;

import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;

/** Chunks that are each a file. */
final class ZarrChunks implements FileChunks {

    private final Storage storage;
    private final ArrayDecoder.Layout layout;
    private final Keys keys;
    private final ChunkDecoder decoder;
    private final Cells fill;

    /** The file of the chunk or shard at a position. */
    @FunctionalInterface
    interface Keys {
        Path file(long[] position) throws IOException;
    }

    ZarrChunks(
            Storage storage,
            ArrayDecoder.Layout layout,
            Keys keys,
            ChunkDecoder decoder,
            Cells fill) {
        this.storage = storage;
        this.layout = layout;
        this.keys = keys;
        this.decoder = decoder;
        this.fill = fill;
    }

    @Override
    public int[] chunkShape() {
        return layout.type().withComplexAxis(layout.shape(), 2);
    }

    @Override
    public StoredChunk locate(long[] position) throws IOException {
        return new StoredChunk.WholeFile(file(position), decoder, () -> null);
    }

    @Override
    public Path file(long[] position) throws IOException {
        return keys.file(Arrays.copyOf(position, layout.shape().length));
    }

    @Override
    public @Nullable FileContent load(Path file, long[] position) throws IOException {
        int plain = layout.cells() * layout.type().element().heapBytes();
        // Data that does not compress grows a little.
        int likely = plain + plain / 128 + 256;
        Bytes stored = storage.readWhole(file, likely, Math.max(likely, Limits.MAX_UNSIZED_BYTES));
        return stored == null
                ? null
                : new FileContent(new StoredChunk.InMemory(file, stored, decoder));
    }

    @Override
    public Cells fill() {
        return fill;
    }
}
