package io.chunkwise.ndarray.format.atlas;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.format.file.ContiguousChunks;
import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.StoredChunk;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * An array's chunks, each a range of one of its segment's blocks. Chunks at the edge end where the
 * array ends.
 */
final class AtlasChunks implements ChunkGrid {

    private final Segment segment;
    private final Rkyv.Items chunks;
    private final long[] shape;
    private final int[] chunkShape;
    private final ElementType type;
    private final Cells fill;

    /**
     * @param chunks sorted by position
     */
    AtlasChunks(
            Segment segment,
            Rkyv.Items chunks,
            long[] shape,
            int[] chunkShape,
            ElementType type,
            @Nullable Object fillValue) {
        this.segment = segment;
        this.chunks = chunks;
        this.shape = shape;
        this.chunkShape = chunkShape;
        this.type = type;
        byte[] cell = new byte[type.width()];
        if (fillValue instanceof Number number && type.kind() == ElementType.Kind.FLOAT) {
            type.putDouble(cell, 0, number.doubleValue());
        } else {
            type.putLong(
                    cell,
                    0,
                    fillValue instanceof Number number
                            ? number.longValue()
                            : Boolean.TRUE.equals(fillValue) ? 1 : 0);
        }
        this.fill =
                type.equals(ElementType.TEXT)
                        ? Cells.repeating(
                                fillValue instanceof String text ? text : "", shape.length)
                        : Cells.repeating(cell, shape.length);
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
        for (int low = 0, high = chunks.count(); low < high; ) {
            int middle = (low + high) >>> 1;
            FileCursor chunk = chunks.get(middle);
            int order = compare(position, segment.index().list(chunk, Integer.BYTES));
            if (order == 0) {
                return new StoredChunk.Computed(
                        segment.file().path(), () -> read(position, chunk.at(16)));
            }
            low = order > 0 ? middle + 1 : low;
            high = order < 0 ? middle : high;
        }
        return null;
    }

    private int compare(long[] position, Rkyv.Items stored) throws IOException {
        segment.require(stored.count() == position.length, "a chunk's rank is not its array's");
        int order = 0;
        for (int axis = 0; order == 0 && axis < position.length; axis++) {
            order = Long.compare(position[axis], stored.get(axis).u32());
        }
        return order;
    }

    private Cells read(long[] position, FileCursor place) throws IOException {
        int[] cut = new int[shape.length];
        Arrays.setAll(
                cut,
                axis ->
                        (int)
                                Math.min(
                                        chunkShape[axis],
                                        shape[axis] - position[axis] * chunkShape[axis]));
        int count = IntStream.of(cut).reduce(1, Math::multiplyExact);
        int[] strides = Cells.packedStrides(cut, type.width());
        Bytes bytes = segment.read(place.u32(), place.u32(), place.u32());
        if (!type.equals(ElementType.TEXT)) {
            segment.require(
                    bytes.length() == count * type.width(), "a chunk is not of its shape's size");
            return Cells.of(bytes, strides);
        }
        try (bytes) {
            return Cells.of(strings(bytes, count), strides);
        }
    }

    /**
     * Decodes a chunk of strings. It holds the offset of each string, the offset of the last
     * string's end, and then the strings' bytes.
     */
    private String[] strings(Bytes bytes, int count) throws IOException {
        int tableBytes = (count + 1) * Integer.BYTES;
        segment.require(tableBytes <= bytes.length(), "a chunk of strings is cut short");
        ByteBuffer table = bytes.buffer();
        String[] strings = new String[count];
        for (int i = 0; i < count; i++) {
            int start = table.getInt(i * Integer.BYTES);
            int end = table.getInt((i + 1) * Integer.BYTES);
            segment.require(
                    start >= 0 && start <= end && end <= bytes.length() - tableBytes,
                    "a string lies outside its chunk");
            strings[i] =
                    new String(
                            bytes.array(), bytes.offset() + tableBytes + start, end - start, UTF_8);
        }
        return strings;
    }

    @Override
    public Cells fill() {
        return fill;
    }
}
