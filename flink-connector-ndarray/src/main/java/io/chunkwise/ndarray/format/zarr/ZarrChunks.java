package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkDecoder;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.StoredChunk;

import org.apache.flink.core.fs.Path;

import java.io.IOException;
import java.util.Arrays;

/** Chunks that are each a file. */
final class ZarrChunks implements ChunkGrid {

    private final ArrayDecoder.Layout layout;
    private final Keys keys;
    private final ChunkDecoder decoder;
    private final Cells fill;

    /** The file of the chunk or shard at a position. */
    @FunctionalInterface
    interface Keys {
        Path file(long[] position) throws IOException;
    }

    ZarrChunks(ArrayDecoder.Layout layout, Keys keys, ChunkDecoder decoder, Cells fill) {
        this.layout = layout;
        this.keys = keys;
        this.decoder = decoder;
        this.fill = fill;
    }

    @Override
    public int[] chunkShape() {
        return layout.type().withParts(layout.shape(), 2);
    }

    @Override
    public StoredChunk locate(long[] position) throws IOException {
        return new StoredChunk.WholeFile(
                keys.file(Arrays.copyOf(position, layout.shape().length)), decoder);
    }

    @Override
    public Cells fill() {
        return fill;
    }
}
