package io.chunkwise.ndarray.grid;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;

/** Chunks that are each worked out from a box of another variable. Thread-safe. */
@Internal
public abstract class DerivedChunks implements ChunkGrid {

    private final Path file;
    private final Variable source;
    private final RegionReader reader;
    private final ElementType type;

    /**
     * @param type the type of the derived cells
     */
    protected DerivedChunks(Storage storage, Path file, Variable source, ElementType type) {
        this.file = file;
        this.source = source;
        this.reader =
                new RegionReader(
                        storage,
                        new Placement(source, List.of(), /* coordinate= */ false),
                        0,
                        new LongAdder());
        this.type = type;
    }

    /** The source's cells that the chunk at this position needs. */
    protected abstract Box sourceBox(long[] position);

    /** Fills the chunk's cells, which are in C order, from those of {@link #sourceBox}. */
    protected abstract void derive(long[] position, Region from, Cells into);

    @Override
    public final StoredChunk locate(long[] position) {
        return new StoredChunk.Computed(
                file,
                () -> {
                    Region from = reader.read(sourceBox(position));
                    try {
                        Cells into = Cells.allocate(type, chunkShape());
                        derive(position, from, into);
                        return into;
                    } finally {
                        from.cells().close();
                    }
                });
    }

    @Override
    public final long extraBytes(long chunks) {
        Box first = sourceBox(new long[source.dimensions().size()]);
        return reader.resultBytes(first) + reader.workingBytes(first);
    }

    @Override
    public final Optional<String> refusal() {
        return source.chunks().refusal();
    }

    @Override
    public final Cells fill() {
        throw new IllegalStateException("Every chunk is derived.");
    }
}
