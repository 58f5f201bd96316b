package io.chunkwise.ndarray.format.zarr.write;

import io.chunkwise.ndarray.format.zarr.commit.Staging;
import io.chunkwise.ndarray.format.zarr.commit.StoreFiles;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The same cells of every variable. */
@Internal
public record Tile(List<CellBuffer> buffers) implements AutoCloseable {

    /** Cells with arbitrary content. */
    public static Tile allocate(List<ArraySpec> variables, int cells) {
        return new Tile(
                variables.stream().map(variable -> new CellBuffer(variable, cells)).toList());
    }

    /**
     * The cells that files hold, one file for each variable.
     *
     * @param required whether a missing file is an error, rather than all missing cells
     */
    public static Tile load(
            StoreFiles files,
            List<ArraySpec> variables,
            Chunking chunking,
            List<String> keys,
            boolean required)
            throws IOException {
        List<CellBuffer> buffers = new ArrayList<>();
        for (ArraySpec variable : variables) {
            Path file = files.path(keys.get(buffers.size()));
            CellBuffer stored = new TileFormat(variable, chunking).read(files.storage(), file);
            if (stored == null && required) {
                throw new FileNotFoundException(file + ": no such file");
            }
            buffers.add(
                    stored != null
                            ? stored
                            : CellBuffer.filled(variable, (int) chunking.tileCells()));
        }
        return new Tile(buffers);
    }

    public void fill(int from, int to) {
        buffers.forEach(buffer -> buffer.fill(from, to));
    }

    public void copyTo(int from, Tile target, int to, int count) {
        for (int i = 0; i < buffers.size(); i++) {
            buffers.get(i).copyTo(from, target.buffers.get(i), to, count);
        }
    }

    /** Writes a run of cells, variable by variable and uncompressed. */
    public void write(int from, int count, DataOutputView out) throws IOException {
        for (CellBuffer buffer : buffers) {
            buffer.write(from, count, out);
        }
    }

    /** Reads what {@link #write} wrote. */
    public void read(int to, int count, DataInputView in) throws IOException {
        for (CellBuffer buffer : buffers) {
            buffer.read(to, count, in);
        }
    }

    /** Stages each variable as a Zarr file, and returns the files' names. */
    public List<String> stage(Chunking chunking, Staging staging) throws IOException {
        List<String> names = new ArrayList<>();
        for (CellBuffer buffer : buffers) {
            names.add(
                    staging.add(out -> new TileFormat(buffer.spec(), chunking).write(buffer, out)));
        }
        return names;
    }

    @Override
    public void close() {
        buffers.forEach(CellBuffer::close);
    }
}
