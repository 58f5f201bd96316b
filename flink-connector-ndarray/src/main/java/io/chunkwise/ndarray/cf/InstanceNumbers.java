package io.chunkwise.ndarray.cf;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.core.fs.Path;

import java.io.IOException;
import java.util.List;

/** For each row, its index along an instance dimension that has no coordinate variable. */
record InstanceNumbers(Path file, long rows, RaggedIndexes.Mapping mapping) implements ChunkGrid {

    private static final ElementType INT64 = new ElementType(ElementType.Kind.INT, Long.BYTES);

    static Variable variable(
            Path file, String name, Dimension rows, RaggedIndexes.Mapping mapping) {
        return new Variable(
                name,
                List.of(rows),
                INT64,
                Attributes.NONE,
                List.of(CellPicker.NONE),
                new InstanceNumbers(file, rows.length(), mapping));
    }

    @Override
    public int[] chunkShape() {
        return new int[] {(int) Math.max(1, Math.min(rows, CellPicker.MOST_PICKS))};
    }

    @Override
    public StoredChunk locate(long[] position) {
        return new StoredChunk.Computed(file, () -> compute(position[0]));
    }

    private Cells compute(long chunk) throws IOException {
        long[] indexes = GatheredChunks.rowsOf(chunk, chunkShape()[0], rows);
        mapping.apply(indexes);
        Bytes bytes = Bytes.allocate(indexes.length * Long.BYTES);
        bytes.buffer().asLongBuffer().put(indexes);
        return Cells.of(bytes, new int[] {Long.BYTES});
    }

    @Override
    public Cells fill() {
        throw new IllegalStateException("Every chunk of rows is computed.");
    }
}
