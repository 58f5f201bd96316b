package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkDecoder;
import io.chunkwise.ndarray.model.ElementType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * The {@code sharding_indexed} codec: chunks laid end to end, and an index of an offset and a
 * length for each.
 */
record Sharding(
        ArrayDecoder.Layout inner,
        ChunkDecoder innerDecoder,
        ArrayDecoder indexDecoder,
        boolean indexFirst,
        Cells fill) {

    static final ElementType INDEX_TYPE = new ElementType(ElementType.Kind.UINT, Long.BYTES);
    private static final long ABSENT = -1;

    /** Where a chunk lies in its shard. */
    record Entry(long offset, int length) {}

    int rank() {
        return inner.shape().length;
    }

    int chunksAlong(int axis) {
        return indexDecoder.layout().shape()[axis];
    }

    int[] shardShape() {
        return inner.type()
                .withComplexAxis(
                        IntStream.range(0, rank())
                                .map(axis -> inner.shape()[axis] * chunksAlong(axis))
                                .toArray(),
                        2);
    }

    Entry indexEntry(long shardLength) throws IOException {
        int length = indexDecoder.encodedLength();
        if (shardLength < length) {
            throw new IOException("the shard is too short to hold its index");
        }
        return new Entry(indexFirst ? 0 : shardLength - length, length);
    }

    /** The chunk at a position in the shard, or null if it was never written. */
    @Nullable Entry entry(Cells index, int[] position, long shardLength) throws IOException {
        int at = index.offset();
        for (int axis = 0; axis < rank(); axis++) {
            at += position[axis] * index.stride(axis);
        }
        long offset = INDEX_TYPE.longAt(index.bytes(), at);
        long length = INDEX_TYPE.longAt(index.bytes(), at + index.stride(rank()));
        if (offset == ABSENT && length == ABSENT) {
            return null;
        }
        long dataStart = indexFirst ? indexDecoder.encodedLength() : 0;
        long dataEnd = dataStart + shardLength - indexDecoder.encodedLength();
        if (offset < dataStart
                || length < 0
                || length > Math.min(dataEnd - offset, Bytes.MAX_LENGTH)) {
            throw new IOException(
                    "the shard is truncated or its index is damaged: chunk "
                            + Arrays.toString(position)
                            + " lies outside it");
        }
        return new Entry(offset, (int) length);
    }

    /** All of a shard's cells in C order. It closes the shard's bytes. */
    Cells decodeWhole(Bytes shard) throws IOException {
        ZarrType type = inner.type();
        Entry indexAt = indexEntry(shard.length());
        try (shard;
                Cells index =
                        indexDecoder.decode(
                                shard.borrow((int) indexAt.offset(), indexAt.length()))) {
            Cells all = Cells.allocate(type.element(), shardShape());
            int[] shape = type.withComplexAxis(inner.shape(), 2);
            for (int ordinal = 0; ordinal < indexDecoder.layout().cells() / 2; ordinal++) {
                int[] position = new int[rank()];
                int[] origin = new int[shape.length];
                for (int axis = rank() - 1, rest = ordinal;
                        axis >= 0;
                        rest /= chunksAlong(axis--)) {
                    position[axis] = rest % chunksAlong(axis);
                    origin[axis] = position[axis] * shape[axis];
                }
                Entry entry = entry(index, position, shard.length());
                try (Cells chunk =
                        entry == null
                                ? fill
                                : innerDecoder.decode(
                                        shard.borrow((int) entry.offset(), entry.length()))) {
                    chunk.copyTo(new int[shape.length], all, origin, shape, type.element().width());
                }
            }
            return all;
        }
    }
}
