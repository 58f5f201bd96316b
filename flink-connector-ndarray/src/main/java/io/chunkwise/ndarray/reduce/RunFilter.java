package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.row.ColumnReader;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/** A {@link CellFilter} on one dataset. A mask holds 1 or 0 for each cell, as vector code likes. */
interface RunFilter {

    /** Comes before the runs of each box. */
    default void prepare(Block block) throws IOException {}

    /** Clears the mask where the filter rejects the run's cells. */
    void narrow(Run run, int[] mask) throws IOException;

    /** How many of the run's cells it accepts, where it does not matter which. */
    default int count(Run run, int[] scratch) throws IOException {
        return select(run, scratch);
    }

    /** Makes the mask of the run's accepted cells, and counts them. */
    default int select(Run run, int[] mask) throws IOException {
        Arrays.fill(mask, 0, run.length, 1);
        narrow(run, mask);
        return count(mask, run.length);
    }

    /** Null if it accepts every cell. */
    static @Nullable RunFilter bindUnlessAll(CellFilter filter, BoundColumns columns) {
        return filter.equals(CellFilter.ALL) ? null : bind(filter, columns);
    }

    private static RunFilter bind(CellFilter filter, BoundColumns columns) {
        if (filter instanceof CellFilter.InRanges ranges) {
            return new RangeFilter(ranges, columns.column(ranges.column()));
        }
        if (filter instanceof CellFilter.Computed computed) {
            return new Computed(columns.formula(computed.formula()));
        }
        if (filter instanceof CellFilter.And and) {
            return new And(and.parts().stream().map(part -> bind(part, columns)).toList());
        }
        return new Or(
                ((CellFilter.Or) filter)
                        .parts().stream().map(part -> bind(part, columns)).toList());
    }

    static int count(int[] mask, int length) {
        int count = 0;
        for (int i = 0; i < length; i++) {
            count += mask[i];
        }
        return count;
    }

    /** Cells that every part accepts. */
    record And(List<RunFilter> parts) implements RunFilter {
        @Override
        public void prepare(Block block) throws IOException {
            for (RunFilter part : parts) {
                part.prepare(block);
            }
        }

        @Override
        public void narrow(Run run, int[] mask) throws IOException {
            for (RunFilter part : parts) {
                part.narrow(run, mask);
            }
        }
    }

    /** Cells that any part accepts. */
    final class Or implements RunFilter {
        private final List<RunFilter> parts;
        private final int[] undecided = new int[ColumnReader.RUN];
        private final int[] accepted = new int[ColumnReader.RUN];

        Or(List<RunFilter> parts) {
            this.parts = parts;
        }

        @Override
        public void prepare(Block block) throws IOException {
            for (RunFilter part : parts) {
                part.prepare(block);
            }
        }

        @Override
        public void narrow(Run run, int[] mask) throws IOException {
            int length = run.length;
            System.arraycopy(mask, 0, undecided, 0, length);
            for (RunFilter part : parts) {
                System.arraycopy(undecided, 0, accepted, 0, length);
                part.narrow(run, accepted);
                for (int i = 0; i < length; i++) {
                    undecided[i] -= accepted[i];
                }
            }
            for (int i = 0; i < length; i++) {
                mask[i] -= undecided[i];
            }
        }
    }

    /** Cells for which a formula is TRUE. */
    final class Computed implements RunFilter {
        private final BoundFormula formula;
        private List<@Nullable Object> outcomes = List.of();
        private int[] accepted = {};
        private int[] strides = {};
        private boolean fails;

        Computed(BoundFormula formula) {
            this.formula = formula;
        }

        @Override
        public void prepare(Block block) throws IOException {
            outcomes = formula.evaluate(block, formula.axes());
            accepted =
                    outcomes.stream()
                            .mapToInt(outcome -> Boolean.TRUE.equals(outcome) ? 1 : 0)
                            .toArray();
            fails = outcomes.stream().anyMatch(Formula.Failure.class::isInstance);
            strides = BoundFormula.strides(block.box(), formula.axes());
        }

        @Override
        public void narrow(Run run, int[] mask) {
            int offset = run.offset(strides);
            boolean varies = run.varies(strides);
            for (int i = 0; fails && i < run.length; i++) {
                if (mask[i] != 0
                        && outcomes.get(varies ? offset + i : offset)
                                instanceof Formula.Failure failure) {
                    throw failure.rethrown();
                }
            }
            if (varies) {
                for (int i = 0; i < run.length; i++) {
                    mask[i] &= accepted[offset + i];
                }
            } else if (accepted[offset] == 0) {
                Arrays.fill(mask, 0, run.length, 0);
            }
        }
    }
}
