package io.chunkwise.ndarray.sink.zarr;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.List;

/** The same cells of several variables. */
@Internal
public record Tile(List<CellBuffer> buffers) implements AutoCloseable {

    /** Allocates a tile whose cells have arbitrary content. */
    public static Tile allocate(List<ArraySpec> variables, int cells) {
        return new Tile(
                variables.stream().map(variable -> new CellBuffer(variable, cells)).toList());
    }

    /** Reads what {@link #write} wrote. */
    public static Tile read(List<ArraySpec> variables, int cells, DataInputView in)
            throws IOException {
        Tile tile = allocate(variables, cells);
        for (CellBuffer buffer : tile.buffers) {
            buffer.read(cells, in);
        }
        return tile;
    }

    /** A view of some of the variables, which is not to be closed. */
    public Tile select(List<ArraySpec> variables) {
        return new Tile(
                buffers.stream().filter(buffer -> variables.contains(buffer.spec())).toList());
    }

    public void fill(int from, int to) {
        buffers.forEach(buffer -> buffer.fill(from, to));
    }

    public void copyTo(int from, Tile target, int to, int count) {
        for (int i = 0; i < buffers.size(); i++) {
            buffers.get(i).copyTo(from, target.buffers.get(i), to, count);
        }
    }

    /** Writes a stretch of cells, variable by variable and uncompressed. */
    public void write(int from, int count, DataOutputView out) throws IOException {
        for (CellBuffer buffer : buffers) {
            buffer.write(from, count, out);
        }
    }

    /** See {@link CellBuffer#textBytes}. */
    public long textBytes() {
        long bytes = 0;
        for (CellBuffer buffer : buffers) {
            bytes += buffer.textBytes();
        }
        return bytes;
    }

    @Override
    public void close() {
        buffers.forEach(CellBuffer::close);
    }
}
