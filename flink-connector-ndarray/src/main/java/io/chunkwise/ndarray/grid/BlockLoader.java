package io.chunkwise.ndarray.grid;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.ndarray.model.Dimension;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/** Loads the blocks of one grid, and tells beforehand how much memory each needs. Thread-safe. */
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
        long cachedVariables =
                placements.stream()
                        .filter(placement -> placement.isSharedBetweenBlocks(grid, blockShape))
                        .count();
        for (Placement placement : placements) {
            long allowance =
                    placement.isSharedBetweenBlocks(grid, blockShape)
                            ? Math.max(1, cacheAllowance / cachedVariables)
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

    /**
     * @param remote whether reads wait long enough to be worth making ahead of decoding
     */
    public Piece<Block> piece(Box box, boolean remote) {
        return new BlockPiece(box, remote);
    }

    private final class BlockPiece implements Piece<Block> {
        private final Box box;
        private final List<Box> cells;
        private final int[] fetchBytes;
        private final List<RegionReader.Read> reads = new ArrayList<>();

        BlockPiece(Box box, boolean remote) {
            this.box = box;
            this.cells = placements.stream().map(placement -> placement.project(box)).toList();
            this.fetchBytes = new int[readers.size()];
            for (int i = 0; i < readers.size(); i++) {
                RegionReader reader = readers.get(i);
                Box variableBox = cells.get(i);
                fetchBytes[i] =
                        remote && variableBox.size() > 0 ? reader.fetchBytes(variableBox) : 0;
                reads.add(shared -> reader.read(variableBox, shared));
            }
        }

        @Override
        public long peakBytes() {
            long results = 0;
            long working = 0;
            for (int i = 0; i < readers.size(); i++) {
                results += Math.min(Bytes.MAX_LENGTH, readers.get(i).resultBytes(cells.get(i)));
                working = Math.max(working, readers.get(i).workingBytes(cells.get(i)));
            }
            return results + working;
        }

        @Override
        public long fetchBytes() {
            return IntStream.of(fetchBytes).asLongStream().sum();
        }

        @Override
        public void fetch() throws IOException {
            for (int i = 0; i < readers.size(); i++) {
                if (fetchBytes[i] > 0) {
                    reads.set(i, readers.get(i).fetch(cells.get(i), fetchBytes[i]));
                }
            }
        }

        @Override
        public Block load() throws IOException {
            List<Region> regions = new ArrayList<>();
            try (SharedParts shared = new SharedParts()) {
                for (RegionReader.Read read : reads) {
                    regions.add(read.finish(shared));
                }
            }
            // The stored bytes must not outlive their lease.
            reads.clear();
            return new Block(box, regions);
        }
    }
}
