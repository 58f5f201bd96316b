package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.codec.CodecChain;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkDecoder;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Limits;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Decodes a chunk that is one array of fixed-width cells or of length-prefixed strings. */
final class ArrayDecoder implements ChunkDecoder {

    private final Layout layout;
    private final CodecChain chain;
    private final int[] strides;

    /**
     * A chunk's shape, and the order in which its dimensions are stored.
     *
     * @param order the dimensions from slowest to fastest
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record Layout(ZarrType type, int[] shape, int[] order) {

        static Layout of(ZarrType type, long[] shape) throws IOException {
            Limits.requireChunkSize(shape, type.element().heapBytes() * (type.complex() ? 2 : 1));
            return new Layout(
                    type,
                    LongStream.of(shape).mapToInt(Math::toIntExact).toArray(),
                    IntStream.range(0, shape.length).toArray());
        }

        Layout transposed(int[] permutation) throws IOException {
            if (!Arrays.equals(
                    IntStream.of(permutation).sorted().toArray(),
                    IntStream.range(0, shape.length).toArray())) {
                throw new IOException(
                        "the transpose order "
                                + Arrays.toString(permutation)
                                + " is no permutation of the dimensions");
            }
            return new Layout(
                    type, shape, IntStream.of(permutation).map(axis -> order[axis]).toArray());
        }

        long[] storedShape() {
            return IntStream.of(order).mapToLong(axis -> shape[axis]).toArray();
        }

        int cells() {
            return (int) Limits.product(storedShape());
        }

        int[] strides() {
            int[] strides = new int[shape.length];
            int stride = type.cellWidth();
            for (int i = order.length - 1; i >= 0; i--) {
                strides[order[i]] = stride;
                stride *= shape[order[i]];
            }
            return type.withComplexAxis(strides, type.element().width());
        }
    }

    ArrayDecoder(Layout layout, List<Codec> codecs) throws IOException {
        this.layout = layout;
        this.strides = layout.strides();
        this.chain =
                new CodecChain(
                        codecs,
                        isText(layout)
                                ? Codec.UNKNOWN
                                : layout.cells() * layout.type().cellWidth());
    }

    Layout layout() {
        return layout;
    }

    int encodedLength() {
        return chain.encodedLength();
    }

    @Override
    public Cells decode(Bytes stored) throws IOException {
        Bytes decoded = chain.decode(stored);
        if (!isText(layout)) {
            return Cells.of(decoded, strides);
        }
        try (decoded) {
            return Cells.of(strings(decoded), strides);
        }
    }

    /**
     * Decodes a chunk of strings. It holds their number, and then each string's length and bytes.
     */
    private String[] strings(Bytes bytes) throws IOException {
        ByteBuffer buffer = bytes.buffer();
        if (buffer.remaining() < Integer.BYTES || buffer.getInt() != layout.cells()) {
            throw new IOException("it does not hold " + layout.cells() + " strings");
        }
        String[] strings = new String[layout.cells()];
        for (int i = 0; i < strings.length; i++) {
            int length = buffer.remaining() < Integer.BYTES ? -1 : buffer.getInt();
            if (length < 0 || length > buffer.remaining()) {
                throw new IOException("string " + i + " is cut short");
            }
            strings[i] =
                    new String(bytes.array(), bytes.offset() + buffer.position(), length, UTF_8);
            buffer.position(buffer.position() + length);
        }
        return strings;
    }

    private static boolean isText(Layout layout) {
        return layout.type().element().kind() == ElementType.Kind.TEXT;
    }
}
