package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.codec.CodecChain;
import io.chunkwise.ndarray.format.file.ContiguousChunks;
import io.chunkwise.ndarray.format.file.Encoding;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkDecoder;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.StoredChunk;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Chunks that an index places anywhere in the file, each encoded with the array's filters. */
final class IndexedChunks implements ChunkGrid {

    /**
     * Chunks up to this size, such as one step of a time axis, are read through the page cache.
     * HDF5 packs them together, so one page serves many.
     */
    private static final int TINY_BYTES = 64;

    private final Hdf5File file;
    private final long[] shape;
    private final int[] chunkShape;
    private final Encoding encoding;
    private final List<Codec> filters;
    private final boolean rawEdges;
    private final ChunkIndex index;
    private final Cells fill;

    /**
     * @param rawEdges whether chunks that reach past the array's end skip the filters
     */
    IndexedChunks(
            Hdf5File file,
            long[] shape,
            int[] chunkShape,
            Encoding encoding,
            List<Codec> filters,
            boolean rawEdges,
            ChunkIndex index,
            Cells fill) {
        this.file = file;
        this.shape = shape;
        this.chunkShape = chunkShape;
        this.encoding = encoding;
        this.filters = filters;
        this.rawEdges = rawEdges;
        this.index = index;
        this.fill = fill;
    }

    static int plainBytes(int[] chunkShape, Encoding encoding) {
        int bytes = encoding.storedWidth();
        for (int length : chunkShape) {
            bytes *= length;
        }
        return bytes;
    }

    @Override
    public int[] chunkShape() {
        return chunkShape.clone();
    }

    @Override
    public int[] fileShape() {
        return ContiguousChunks.spanning(shape);
    }

    @Override
    public @Nullable StoredChunk locate(long[] position) throws IOException {
        ChunkIndex.Entry entry = index.find(position);
        if (entry == null || entry.address() == Hdf5File.UNDEFINED) {
            return null;
        }
        List<Codec> applied = new ArrayList<>();
        boolean filtered = !rawEdges || !isAtEdge(position);
        for (int i = 0; filtered && i < filters.size(); i++) {
            if ((entry.skippedFilters() & (1L << i)) == 0) {
                applied.add(filters.get(i));
            }
        }
        CodecChain chain = new CodecChain(applied, plainBytes(chunkShape, encoding));
        ChunkDecoder decoder = stored -> encoding.decode(chain.decode(stored), chunkShape);
        InputFile input = file.input();
        long offset = file.offset(entry.address(), entry.length());
        return entry.length() <= TINY_BYTES
                ? new StoredChunk.InMemory(
                        input.path(), Bytes.wrap(input.at(offset).bytes(entry.length())), decoder)
                : input.chunk(offset, entry.length(), decoder);
    }

    private boolean isAtEdge(long[] position) {
        return IntStream.range(0, shape.length)
                .anyMatch(axis -> (position[axis] + 1) * chunkShape[axis] > shape[axis]);
    }

    @Override
    public Cells fill() {
        return fill;
    }
}
