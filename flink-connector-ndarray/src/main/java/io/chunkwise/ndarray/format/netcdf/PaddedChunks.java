package io.chunkwise.ndarray.format.netcdf;

import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkDecoder;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.StoredChunk;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;

/**
 * A variable that is shorter than its unlimited dimension, because others have been appended to.
 */
final class PaddedChunks implements ChunkGrid {

    private final ChunkGrid stored;
    private final long[] extent;
    private final ElementType type;
    private final Cells padding;
    private final int[] chunkShape;

    PaddedChunks(ChunkGrid stored, long[] extent, ElementType type, Cells padding) {
        this.stored = stored;
        this.extent = extent;
        this.type = type;
        this.padding = padding;
        this.chunkShape = stored.chunkShape();
    }

    @Override
    public int[] chunkShape() {
        return stored.chunkShape();
    }

    @Override
    public int[] fileShape() {
        return stored.fileShape();
    }

    @Override
    public @Nullable StoredChunk locate(long[] position) throws IOException {
        int[] inside = new int[extent.length];
        for (int axis = 0; axis < extent.length; axis++) {
            long left = extent[axis] - position[axis] * chunkShape[axis];
            if (left <= 0) {
                return null;
            }
            inside[axis] = (int) Math.min(left, chunkShape[axis]);
        }
        StoredChunk chunk = stored.locate(position);
        if (Arrays.equals(inside, chunkShape)) {
            return chunk;
        }
        if (chunk instanceof StoredChunk.InMemory held) {
            return new StoredChunk.InMemory(
                    held.file(), held.bytes(), padded(held.decoder(), inside));
        }
        return chunk instanceof StoredChunk.Part part
                ? new StoredChunk.Part(part.range(), padded(part.decoder(), inside))
                : chunk;
    }

    /**
     * A decoder that sets the cells past the variable's extent to the padding. Their stored values
     * are arbitrary if the writer turned filling off.
     */
    private ChunkDecoder padded(ChunkDecoder decoder, int[] inside) {
        return bytes -> {
            try (Cells cells = decoder.decode(bytes)) {
                int[] origin = new int[inside.length];
                Cells result = Cells.allocate(type, chunkShape);
                padding.copyTo(origin, result, origin, chunkShape, type.width());
                cells.copyTo(origin, result, origin, inside, type.width());
                return result;
            }
        };
    }

    @Override
    public Cells fill() {
        return padding;
    }
}
