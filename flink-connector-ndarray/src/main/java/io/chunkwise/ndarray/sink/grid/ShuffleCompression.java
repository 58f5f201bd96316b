package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.Blosc;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;
import io.chunkwise.ndarray.sink.zarr.ByteStep;
import io.chunkwise.ndarray.sink.zarr.CellBuffer;
import io.chunkwise.ndarray.sink.zarr.Tile;

import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Compresses what crosses a shuffle. Flink's own compression knows nothing of elements, so it takes
 * longer and leaves twice as much of a grid of floats.
 */
final class ShuffleCompression {

    private static final Codec BLOSC = new Blosc();

    private ShuffleCompression() {}

    /**
     * @param width the bytes of an element
     */
    static void write(Bytes plain, int width, DataOutputView out) throws IOException {
        try (Bytes packed = new ByteStep(ByteStep.Method.BLOSC_LZ4, 0, width).encode(plain)) {
            out.writeInt(plain.length());
            out.writeInt(packed.length());
            out.write(packed.array(), packed.offset(), packed.length());
        }
    }

    static void write(DataOutputSerializer plain, int width, DataOutputView out)
            throws IOException {
        write(Bytes.wrap(plain.getSharedBuffer()).borrow(0, plain.length()), width, out);
    }

    /** Writes the first cells of a buffer. */
    static void write(CellBuffer cells, int count, DataOutputView out) throws IOException {
        ArraySpec spec = cells.spec();
        if (spec.isText()) {
            DataOutputSerializer strings = new DataOutputSerializer(1 << 12);
            cells.write(0, count, strings);
            write(strings, 1, out);
        } else {
            write(cells.bytes().borrow(0, count * (int) spec.cellBytes()), spec.width(), out);
        }
    }

    static Bytes read(DataInputView in) throws IOException {
        int length = in.readInt();
        try (Bytes packed = Bytes.allocate(in.readInt())) {
            in.readFully(packed.array(), 0, packed.length());
            return BLOSC.decode(packed, length);
        }
    }

    /** Reads {@code count} cells of each variable. */
    static Tile read(List<ArraySpec> variables, int count, DataInputView in) throws IOException {
        List<CellBuffer> buffers = new ArrayList<>();
        for (ArraySpec variable : variables) {
            buffers.add(CellBuffer.of(variable, count, read(in)));
        }
        return new Tile(buffers);
    }
}
