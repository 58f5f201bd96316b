package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;
import io.chunkwise.ndarray.sink.zarr.Tile;

import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/**
 * Some cells of one tile, on their way to its writer. They are in segments of evenly spaced cells:
 * the first one's number, the stride and the count.
 */
final class TilePart {

    /** A tile part starts with a key, which sorts those of one tile together. */
    static final int KEY_BYTES = Integer.BYTES + Long.BYTES;

    private static final int SEGMENT_BYTES = 3 * Integer.BYTES;

    private final List<ArraySpec> variables;
    private final DataOutputSerializer segments = new DataOutputSerializer(SEGMENT_BYTES);
    private final DataOutputSerializer[] values;
    private int cells;
    private int bytes;

    /** Receives a segment, whose values start at the index {@code from} in {@code values}. */
    @FunctionalInterface
    interface SegmentConsumer {
        void accept(int cell, int stride, int count, Tile values, int from) throws IOException;
    }

    TilePart(List<ArraySpec> variables) {
        this.variables = variables;
        this.values = new DataOutputSerializer[variables.size()];
        Arrays.setAll(values, variable -> new DataOutputSerializer(Long.BYTES));
    }

    /** The uncompressed size of the segments and values. */
    int bytes() {
        return bytes;
    }

    void add(int cell, int stride, int count, Tile source, int from) throws IOException {
        segments.writeInt(cell);
        segments.writeInt(stride);
        segments.writeInt(count);
        cells += count;
        bytes = segments.length();
        for (int i = 0; i < values.length; i++) {
            source.buffers().get(i).write(from, count, values[i]);
            bytes += values[i].length();
        }
    }

    /** Writes what follows the key. */
    void write(DataOutputView out) throws IOException {
        out.writeInt(cells);
        ShuffleCompression.write(segments, SEGMENT_BYTES, out);
        for (int i = 0; i < values.length; i++) {
            ShuffleCompression.write(values[i], variables.get(i).width(), out);
        }
    }

    /** Reads what {@link #write} wrote, and returns the number of cells. */
    static int read(List<ArraySpec> variables, DataInputView in, SegmentConsumer consumer)
            throws IOException {
        int cells = in.readInt();
        try (Bytes segments = ShuffleCompression.read(in);
                Tile values = ShuffleCompression.read(variables, cells, in)) {
            ByteBuffer numbers = segments.buffer().order(ByteOrder.BIG_ENDIAN);
            for (int from = 0; from < cells; ) {
                int cell = numbers.getInt();
                int stride = numbers.getInt();
                int count = numbers.getInt();
                consumer.accept(cell, stride, count, values, from);
                from += count;
            }
        }
        return cells;
    }
}
