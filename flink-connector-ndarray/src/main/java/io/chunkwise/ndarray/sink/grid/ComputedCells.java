package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.expression.vector.VectorRow;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.rechunk.CellSource;
import io.chunkwise.ndarray.rechunk.Patch;
import io.chunkwise.ndarray.sink.zarr.CellEncoder;
import io.chunkwise.ndarray.sink.zarr.Tile;

import java.io.IOException;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** The stored cells of some variables, computed from one {@link ScanPart}. Not thread-safe. */
final class ComputedCells implements CellSource {

    private final ScanPart part;
    private final ScanPartReader reader;
    private final CellEncoder[] encoders;
    private final LongAdder cellCounter;

    /**
     * @param reader computes an expression for each encoder
     * @param cellCounter counts the cells
     */
    ComputedCells(
            ScanPart part, ScanPartReader reader, CellEncoder[] encoders, LongAdder cellCounter) {
        this.part = part;
        this.reader = reader;
        this.encoders = encoders;
        this.cellCounter = cellCounter;
    }

    @Override
    public long decodedLength(int axis, long start, long end) {
        ScanPart.Key key = part.keys().get(axis);
        long inBlocks =
                CellSource.inWholeChunks(
                        key.indexes()[(int) start],
                        key.indexes()[(int) end - 1] + 1L,
                        key.blockLength());
        // Blocks that lie between two indexes are not read.
        return Math.min(inBlocks, (end - start) * key.blockLength());
    }

    @Override
    public void read(Box box, Patch.Consumer consumer) throws IOException {
        // A patch has no gaps, so it also covers the cells between those that are wanted.
        Box spanned = box.map(axis -> IndexRanges.of(box.axis(axis).first(), box.axis(axis).end()));
        reader.read(
                part, part.blocks(spanned).toList(), block -> new BlockEncoder(block, consumer));
        cellCounter.add(box.size());
    }

    private final class BlockEncoder implements ScanPartReader.BlockValues {

        private final Box block;
        private final Patch.Consumer consumer;
        private final Tile cells;

        BlockEncoder(Box block, Patch.Consumer consumer) {
            this.block = block;
            this.consumer = consumer;
            this.cells =
                    Tile.allocate(
                            Stream.of(encoders).map(CellEncoder::spec).toList(),
                            Math.toIntExact(block.size()));
        }

        @Override
        public void add(VectorRow values, int first) {
            for (int i = 0; i < encoders.length; i++) {
                encoders[i].encodeAll(values.vector(i), cells.buffers().get(i), first);
            }
        }

        @Override
        public void finish() throws IOException {
            try (cells) {
                consumer.accept(
                        new Patch(
                                block.get(0),
                                block.axes().stream().mapToInt(axis -> (int) axis.size()).toArray(),
                                cells.buffers().stream()
                                        .map(
                                                buffer ->
                                                        buffer.asBox(
                                                                part.strides(
                                                                        block,
                                                                        buffer.spec().width())))
                                        .toList()));
            }
        }
    }
}
