package io.chunkwise.ndarray.format.grib;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.format.file.ContiguousChunks;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.StoredChunk;

import org.apache.flink.core.fs.Path;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** A coordinate's cells, computed a chunk at a time. */
final class CoordinateChunks implements ChunkGrid {

    /** The most that {@link ContiguousChunks#cut} puts in a chunk. */
    private static final int CHUNK_BYTES = 2 << 20;

    /**
     * Computing the latitudes and longitudes of a projected grid takes ten times as long as
     * decoding a field on it, and is the same for every field and file. So recent chunks are kept,
     * in an eighth of the heap.
     */
    private static final SoftCache<ChunkKey, byte[]> CACHED_CHUNKS =
            new SoftCache<>(Math.min(64, Limits.MAX_UNSIZED_BYTES / CHUNK_BYTES));

    private record ChunkKey(HorizontalGrid grid, String coordinate, List<Long> position) {}

    private final Path file;
    private final Coordinate coordinate;
    private final long[] shape;
    private final int[] chunkShape;
    private final int[] strides;

    CoordinateChunks(Path file, Coordinate coordinate) {
        this.file = file;
        this.coordinate = coordinate;
        this.shape = coordinate.dimensions().stream().mapToLong(Dimension::length).toArray();
        this.chunkShape = ContiguousChunks.cut(shape, coordinate.type());
        this.strides = Cells.packedStrides(chunkShape, coordinate.type().width());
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
    public StoredChunk locate(long[] position) {
        List<Long> place = LongStream.of(position).boxed().toList();
        return new StoredChunk.Computed(file, () -> Cells.of(Bytes.wrap(cells(place)), strides));
    }

    private byte[] cells(List<Long> position) throws IOException {
        HorizontalGrid grid = coordinate.grid();
        return grid == null || shape.length == 0
                ? compute(position)
                : CACHED_CHUNKS.get(
                        new ChunkKey(grid, coordinate.name(), position), () -> compute(position));
    }

    private byte[] compute(List<Long> position) {
        long[] origin = new long[shape.length];
        Arrays.setAll(origin, axis -> position.get(axis) * chunkShape[axis]);
        byte[] cells =
                new byte
                        [IntStream.of(chunkShape)
                                .reduce(coordinate.type().width(), Math::multiplyExact)];
        compute(cells, 0, origin, 0);
        return cells;
    }

    /** Fills the cells from this axis on, and leaves the index as it was. */
    private void compute(byte[] cells, int at, long[] index, int axis) {
        if (axis == shape.length) {
            coordinate.type().putDouble(cells, at, coordinate.value().applyAsDouble(index));
            return;
        }
        long start = index[axis];
        for (int i = 0; i < chunkShape[axis] && start + i < shape[axis]; i++) {
            index[axis] = start + i;
            compute(cells, at + i * strides[axis], index, axis + 1);
        }
        index[axis] = start;
    }

    @Override
    public Cells fill() {
        throw new IllegalStateException("Every chunk of a coordinate is computed.");
    }
}
