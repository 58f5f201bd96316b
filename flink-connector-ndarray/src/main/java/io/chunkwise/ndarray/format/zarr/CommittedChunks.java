package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.ndarray.format.zarr.commit.StoreView;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.StoredChunk;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/**
 * The chunks of a store that our sink writes. Those that a commit may be moving are read through
 * the {@link StoreView}, since a file that is missing for a moment must not pass for fill values.
 */
final class CommittedChunks implements ChunkGrid {

    private final FileChunks chunks;
    private final StoreView view;

    /** The first position along the first dimension whose file can still grow. */
    private final long firstGrowing;

    CommittedChunks(FileChunks chunks, StoreView view, long length) {
        this.chunks = chunks;
        this.view = view;
        int perFile = chunks.fileShape()[0];
        this.firstGrowing = length / perFile * (perFile / chunks.chunkShape()[0]);
    }

    @Override
    public int[] chunkShape() {
        return chunks.chunkShape();
    }

    @Override
    public int[] fileShape() {
        return chunks.fileShape();
    }

    @Override
    public boolean locatesByReading(long[] position) {
        return position[0] >= firstGrowing || view.isPending();
    }

    @Override
    public @Nullable StoredChunk locate(long[] position) throws IOException {
        if (!locatesByReading(position)) {
            return chunks.locate(position);
        }
        FileChunks.Found found =
                view.chunk(
                        chunks.file(position),
                        chunks instanceof ZarrChunks,
                        file -> chunks.load(file, position));
        return found == null ? null : found.chunk();
    }

    @Override
    public Cells fill() {
        return chunks.fill();
    }
}
