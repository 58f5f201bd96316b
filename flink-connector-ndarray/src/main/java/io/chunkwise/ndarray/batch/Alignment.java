package io.chunkwise.ndarray.batch;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.grid.BlockLoader;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.scan.ScanPlan;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.BooleanType;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

import static java.util.Objects.requireNonNull;

/**
 * Maps each cell of one of the scan's datasets to the cell that it matches in an {@link
 * AlignedDataset}. Thread-safe.
 */
@Internal
public final class Alignment {
    private final AlignedDataset dataset;
    private final ScanPlan scan;
    private final List<IndexMap> maps;
    private final boolean hasCells;

    /**
     * @param maps one for each of the aligned dataset's dimensions
     * @param hasCells whether the aligned dataset's filter leaves any of its cells
     */
    Alignment(AlignedDataset dataset, ScanPlan scan, List<IndexMap> maps, boolean hasCells) {
        this.dataset = dataset;
        this.scan = scan;
        this.maps = maps;
        this.hasCells = hasCells;
    }

    AlignedDataset dataset() {
        return dataset;
    }

    List<IndexMap> maps() {
        return maps;
    }

    /** The cells of the box that the join keeps. */
    public Optional<Box> narrow(Box box) {
        if (!dataset.table().required()) {
            return Optional.of(box);
        }
        Box kept =
                box.map(
                        axis ->
                                IndexRanges.of(
                                        box.axis(axis).stream()
                                                .filter(index -> isMatched(axis, index))));
        return hasCells && isMatched(-1, 0) && kept.size() > 0
                ? Optional.of(kept)
                : Optional.empty();
    }

    /**
     * The most cells of the aligned dataset that one of the scan's blocks has to hold in memory.
     */
    public long mostCellsPerBlock() {
        long cells = 1;
        for (IndexMap map : maps) {
            long widest = 1;
            int length =
                    map.scanAxis() < 0
                            ? 1
                            : scan.numbering().axes().get(map.scanAxis()).blockLength();
            int all = requireNonNull(map.indexes()).length;
            for (long start = 0; start < all; start += length) {
                IndexRanges matched =
                        matchedIndexes(map, IndexRanges.of(start, Math.min(all, start + length)));
                widest = Math.max(widest, matched.isEmpty() ? 0 : matched.end() - matched.first());
            }
            cells = Limits.product(cells, widest);
        }
        return cells;
    }

    /** A loader of the aligned dataset's cells, for {@link #piece}. */
    public BlockLoader loader(long cacheAllowance, LongAdder chunksRead) {
        // Where blocks take the same indexes of both datasets, chunks that fit them need no cache.
        boolean sameIndexes =
                maps.stream().map(IndexMap::scanAxis).distinct().filter(axis -> axis >= 0).count()
                                == scan.grid().dimensions().size()
                        && maps.stream()
                                .allMatch(
                                        map ->
                                                IntStream.range(
                                                                0,
                                                                requireNonNull(map.indexes())
                                                                        .length)
                                                        .allMatch(
                                                                index ->
                                                                        map.apply(index) == index
                                                                                || map.apply(index)
                                                                                        == IndexMap
                                                                                                .NO_MATCH));
        int[] shape =
                maps.stream()
                        .mapToInt(
                                map ->
                                        sameIndexes && map.scanAxis() >= 0
                                                ? scan.numbering()
                                                        .axes()
                                                        .get(map.scanAxis())
                                                        .blockLength()
                                                : 1)
                        .toArray();
        return new BlockLoader(
                dataset.storage(),
                dataset.plan().grid().dimensions(),
                dataset.plan().placements(),
                shape,
                cacheAllowance,
                chunksRead);
    }

    /** The aligned dataset's cells that a box of the scan matches. */
    public Piece<Block> piece(Box box, BlockLoader loader) throws IOException {
        Box alignedBox =
                new Box(
                        maps.stream()
                                .map(
                                        map ->
                                                matchedIndexes(
                                                        map,
                                                        map.scanAxis() < 0
                                                                ? IndexRanges.of(0, 1)
                                                                : box.axis(map.scanAxis())))
                                .toList());
        return loader.piece(alignedBox, Storage.isRemote(dataset.plan().grid().dataset().path()));
    }

    /** Whether each cell of the current batch has a match. */
    BatchColumn matchColumn(BatchCursor cursor) {
        int[] scanAxes =
                maps.stream()
                        .mapToInt(IndexMap::scanAxis)
                        .filter(axis -> axis >= 0)
                        .distinct()
                        .sorted()
                        .toArray();
        return new BatchColumn(cursor.axes(IntStream.of(scanAxes)), new BooleanType(false)) {
            @Override
            protected Vector compute(Vector into) {
                Arrays.fill(into.longs, 0, into.size, hasCells && isMatched(-1, 0) ? 1 : 0);
                int stride = into.size;
                for (int axis : scanAxes) {
                    int span = stride;
                    stride /= cursor.length(axis);
                    for (int place = 0; place < cursor.length(axis); place++) {
                        boolean matched = isMatched(axis, cursor.index(axis, place));
                        for (int at = place * stride; !matched && at < into.size; at += span) {
                            Arrays.fill(into.longs, at, at + stride, 0);
                        }
                    }
                }
                return into;
            }
        };
    }

    private boolean isMatched(int scanAxis, long index) {
        for (IndexMap map : maps) {
            if (map.scanAxis() == scanAxis && map.apply(index) == IndexMap.NO_MATCH) {
                return false;
            }
        }
        return true;
    }

    private static IndexRanges matchedIndexes(IndexMap map, IndexRanges scanIndexes) {
        return IndexRanges.of(
                scanIndexes.stream()
                        .map(map::apply)
                        .filter(index -> index != IndexMap.NO_MATCH)
                        .sorted());
    }
}
