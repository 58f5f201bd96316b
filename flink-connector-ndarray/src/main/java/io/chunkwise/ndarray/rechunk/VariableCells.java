package io.chunkwise.ndarray.rechunk;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.grid.BlockShapes;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.RegionReader;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/** A variable's cells as they are stored. Thread-safe. */
@Internal
public final class VariableCells implements CellSource {

    private final RegionReader regions;
    private final int[] chunkShape;
    private final int[] blockShape;

    public VariableCells(Storage storage, Variable variable) {
        Placement placement =
                new Placement(
                        variable,
                        IntStream.range(0, variable.dimensions().size()).boxed().toList(),
                        /* coordinate= */ false);
        this.regions = new RegionReader(storage, placement, 0, new LongAdder());
        this.chunkShape = variable.chunks().chunkShape();
        this.blockShape = BlockShapes.choose(variable.dimensions(), List.of(placement));
    }

    @Override
    public long decodedLength(int axis, long start, long end) {
        return CellSource.inWholeChunks(start, end, chunkShape[axis]);
    }

    @Override
    public void read(Box box, Patch.Consumer consumer) throws IOException {
        Box blocks = box.tiles(blockShape);
        for (long ordinal = 0, count = blocks.size(); ordinal < count; ordinal++) {
            Box block = box.within(blocks.get(ordinal), blockShape);
            long[] origin = block.get(0);
            int[] shape = new int[origin.length];
            Arrays.setAll(shape, axis -> (int) (block.axis(axis).end() - origin[axis]));
            int[] first = new int[origin.length];
            // The region is a view of the whole chunk if one holds the block, and else just the
            // block.
            if (regions.chunksIn(block) == 1) {
                Arrays.setAll(first, axis -> (int) (origin[axis] % chunkShape[axis]));
            }
            try (Cells cells = regions.read(block).cells()) {
                consumer.accept(new Patch(origin, shape, List.of(cells.from(first))));
            }
        }
    }
}
