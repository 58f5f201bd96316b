package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.ndarray.format.zarr.commit.StoreView;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.StoredChunk;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * The chunks of a store that our sink may be committing to. Those that a commit may be moving are
 * read through the {@link StoreView}, since a file that is missing for a moment must not pass for
 * fill values.
 */
final class CommittedChunks implements ChunkGrid {

    private final FileChunks chunks;
    private final StoreView view;

    /** Along each dimension, the first position whose file can still grow. */
    private final long[] firstGrowing;

    CommittedChunks(FileChunks chunks, StoreView view, long[] shape) throws IOException {
        this.chunks = chunks;
        this.view = view.viewFor(chunks.file(new long[shape.length]));
        int[] file = chunks.fileShape();
        int[] chunk = chunks.chunkShape();
        this.firstGrowing = new long[shape.length];
        Arrays.setAll(firstGrowing, axis -> shape[axis] / file[axis] * (file[axis] / chunk[axis]));
    }

    @Override
    public int[] chunkShape() {
        return chunks.chunkShape();
    }

    @Override
    public int[] fileShape() {
        return chunks.fileShape();
    }

    /**
     * True while a commit is pending, and for a shard that may be deleted or replaced during the
     * read. A shard's index and chunk take two requests, which must see one version, and every
     * append replaces the last shards.
     */
    @Override
    public boolean locatesByReading(long[] position) {
        return view.isPending()
                || (view.hasSpares() && !(chunks instanceof ZarrChunks))
                || (view.commitNumber() > 0
                        && !(chunks instanceof ZarrChunks)
                        && position[0] >= firstGrowing[0]);
    }

    @Override
    public @Nullable StoredChunk locate(long[] position) throws IOException {
        if (locatesByReading(position)) {
            return throughView(position);
        }
        StoredChunk chunk = chunks.locate(position);
        if (chunk instanceof StoredChunk.WholeFile file
                && (view.hasSpares() || canGrow(position))) {
            return new StoredChunk.WholeFile(
                    file.file(),
                    file.decoder(),
                    () -> view.isCurrent() && !view.hasSpares() ? null : throughView(position));
        }
        return chunk;
    }

    private boolean canGrow(long[] position) {
        return IntStream.range(0, firstGrowing.length)
                .anyMatch(axis -> position[axis] >= firstGrowing[axis]);
    }

    private @Nullable StoredChunk throughView(long[] position) throws IOException {
        FileChunks.FileContent found =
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
