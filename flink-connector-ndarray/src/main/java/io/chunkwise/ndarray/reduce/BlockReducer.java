package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.row.ColumnReader;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Adds one dataset's blocks to a reader's {@link PartialResults}. */
@Internal
public final class BlockReducer {

    /** Checkpoints and cancellation wait for a call. */
    private static final long MOST_CELLS_PER_CALL = 16 << 20;

    private final PartialResults results;
    private final Supplier<BoundColumns> binder;

    /** Made at the first block, so that datasets that wait in the prefetch hold no buffers. */
    private @Nullable Bound bound;

    BlockReducer(PartialResults results, Supplier<BoundColumns> binder) {
        this.results = results;
        this.binder = binder;
    }

    /** Takes in some of the block's cells after the first {@code done}; 0 only at its end. */
    public int reduce(Block block, long done) throws IOException {
        if (done >= block.box().size()) {
            return 0;
        }
        if (bound == null) {
            bound = new Bound(binder.get());
        }
        Box part = nextPart(block.box(), done, bound.columns.formulaAxes());
        bound.add(new Block(part, block.regions()));
        return (int) part.size();
    }

    /** The largest box of the next cells, in C order, that is within the limits. */
    private Box nextPart(Box box, long done, BitSet formulaAxes) {
        long[] start = box.get(done);
        IndexRanges[] axes = new IndexRanges[box.rank()];
        long cells = 1;
        long groups = 1;
        long rest = done;
        boolean whole = true;
        for (int axis = box.rank() - 1; axis >= 0; axis--) {
            IndexRanges indexes = box.axis(axis);
            long ordinal = rest % indexes.size();
            rest /= indexes.size();
            long most =
                    Math.min(
                            MOST_CELLS_PER_CALL / cells,
                            formulaAxes.get(axis) ? results.mostGroups() / groups : Long.MAX_VALUE);
            long count = whole ? Math.min(most, indexes.size() - ordinal) : 1;
            axes[axis] =
                    IndexRanges.of(start[axis], indexes.get(ordinal + count - 1) + 1)
                            .intersect(indexes);
            whole &= count == indexes.size();
            cells *= count;
            groups *= formulaAxes.get(axis) ? count : 1;
        }
        return new Box(List.of(axes));
    }

    private final class Bound {
        final BoundColumns columns;
        private final @Nullable RunFilter filter;
        private final Grouping grouping;
        private final BoundMeasure[] measures;
        private final int[] mask = new int[ColumnReader.RUN];

        Bound(BoundColumns columns) {
            Reduction reduction = results.reduction();
            this.columns = columns;
            this.filter = RunFilter.bindUnlessAll(reduction.filter(), columns);
            this.grouping = new Grouping(reduction.keys(), columns);
            this.measures =
                    reduction.measures().stream()
                            .map(measure -> new BoundMeasure(measure, columns))
                            .toArray(BoundMeasure[]::new);
            Arrays.fill(mask, 1);
        }

        void add(Block part) throws IOException {
            Run run = new Run(part.box());
            Tile tile = results.tile(grouping.prepare(part, run));
            columns.view(part);
            for (BoundMeasure measure : measures) {
                measure.prepare(part);
            }
            if (filter == null) {
                countAll(part.box(), tile);
                addAll(part.box(), run, tile);
            } else {
                filter.prepare(part);
                addAccepted(run, filter, tile);
            }
            columns.view(null);
        }

        /** Cells that differ only along dimensions without a key are counted together. */
        private void countAll(Box box, Tile tile) {
            if (grouping.isEven()) {
                tile.addToEveryGroup(box.size() / tile.cells.length);
                return;
            }
            Run probe = new Run(box);
            Box keyed =
                    box.map(
                            axis ->
                                    axis == probe.axis || grouping.isKeyed(axis)
                                            ? box.axis(axis)
                                            : IndexRanges.of(
                                                    box.axis(axis).first(),
                                                    box.axis(axis).first() + 1));
            long repeats = box.size() / keyed.size();
            Run run = new Run(keyed);
            do {
                if (grouping.foldsRuns()) {
                    tile.cells[grouping.first(run)] += repeats * run.length;
                } else {
                    int[] groups = grouping.each(run);
                    for (int i = 0; i < run.length; i++) {
                        tile.cells[groups[i]] += repeats;
                    }
                }
            } while (run.advance());
        }

        private void addAll(Box box, Run first, Tile tile) throws IOException {
            boolean layered =
                    grouping.spreadsRuns()
                            && Stream.of(measures).allMatch(measure -> measure.takesLayers(first));
            Run run = layered ? new Run(box, longestUnkeyed(box)) : first;
            do {
                addMeasures(run, true, tile);
            } while (run.advance());
        }

        /** The dimension along which the most runs fall into the same groups, or -1. */
        private int longestUnkeyed(Box box) {
            return IntStream.range(0, box.rank())
                    .filter(axis -> !grouping.isKeyed(axis))
                    .boxed()
                    .max(Comparator.comparingLong(axis -> box.axis(axis).size()))
                    .orElse(-1);
        }

        private void addAccepted(Run run, RunFilter accepts, Tile tile) throws IOException {
            boolean onlyCounts =
                    grouping.foldsRuns()
                            && Stream.of(measures).allMatch(BoundMeasure::countsEveryCell);
            do {
                int accepted = onlyCounts ? accepts.count(run, mask) : accepts.select(run, mask);
                if (accepted == 0) {
                    continue;
                }
                if (grouping.foldsRuns()) {
                    tile.cells[grouping.first(run)] += accepted;
                } else {
                    int[] groups = grouping.each(run);
                    for (int i = 0; i < run.length; i++) {
                        tile.cells[groups[i]] += mask[i];
                    }
                }
                addMeasures(run, accepted == run.length, tile);
            } while (run.advance());
        }

        private void addMeasures(Run run, boolean whole, Tile tile) throws IOException {
            for (int i = 0; i < measures.length; i++) {
                measures[i].add(run, mask, whole, grouping, tile.totals[i]);
            }
        }
    }
}
