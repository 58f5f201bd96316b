package io.chunkwise.ndarray.grid;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Dimension;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/** Prices and loads the blocks of one grid. Thread-safe. */
@Internal
public final class BlockLoader {

    private final List<Placement> placements;
    private final List<RegionReader> readers = new ArrayList<>();

    /**
     * @param cacheAllowance the bytes in which to keep chunks that several blocks need
     */
    public BlockLoader(
            Storage storage,
            List<Dimension> grid,
            List<Placement> placements,
            int[] blockShape,
            long cacheAllowance,
            LongAdder chunksRead) {
        this.placements = placements;
        long sharing =
                placements.stream()
                        .filter(placement -> placement.isSharedBetweenBlocks(grid, blockShape))
                        .count();
        for (Placement placement : placements) {
            long allowance =
                    placement.isSharedBetweenBlocks(grid, blockShape)
                            ? Math.max(1, cacheAllowance / sharing)
                            : 0;
            readers.add(new RegionReader(storage, placement, allowance, chunksRead));
        }
    }

    /** The most that the caches hold, whatever block is loading. */
    public long cacheBytes() {
        return readers.stream().mapToLong(RegionReader::cacheBytes).sum();
    }

    /** How many chunks of data variables hold cells of the box. */
    public long dataChunksIn(Box box) {
        return IntStream.range(0, readers.size())
                .filter(i -> !placements.get(i).coordinate())
                .mapToLong(i -> readers.get(i).chunksIn(placements.get(i).project(box)))
                .sum();
    }

    /** The most that {@link #load} holds at once. */
    public long peakBytes(Box box) {
        long results = 0;
        long working = 0;
        for (int i = 0; i < readers.size(); i++) {
            Box cells = placements.get(i).project(box);
            results += Math.min(Bytes.MAX_LENGTH, readers.get(i).resultBytes(cells));
            working = Math.max(working, readers.get(i).workingBytes(cells));
        }
        return results + working;
    }

    public Block load(Box box) throws IOException {
        List<Region> regions = new ArrayList<>();
        try (SharedParts shared = new SharedParts()) {
            for (int i = 0; i < readers.size(); i++) {
                regions.add(readers.get(i).read(placements.get(i).project(box), shared));
            }
        }
        return new Block(box, regions);
    }
}
