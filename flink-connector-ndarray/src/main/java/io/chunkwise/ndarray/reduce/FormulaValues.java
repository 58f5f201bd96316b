package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.row.ColumnReader;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

/** A formula's values as those of a column, a run at a time. */
final class FormulaValues {

    private final BoundFormula formula;
    private final Values values = new Values(ColumnReader.RUN);
    private List<@Nullable Object> results = List.of();
    private int[] strides = {};

    FormulaValues(BoundFormula formula) {
        this.formula = formula;
    }

    /** Comes before the runs of each box. */
    void prepare(Block block) throws IOException {
        results = formula.evaluate(block, formula.axes());
        strides = BoundFormula.strides(block.box(), formula.axes());
    }

    /** Fills in nulls and numbers, for the cells that the mask accepts. */
    Values read(Run run, int[] mask) {
        int offset = run.offset(strides);
        int step = run.varies(strides) ? 1 : 0;
        for (int i = 0; i < run.length; i++) {
            Object result = results.get(offset + i * step);
            values.nulls[i] = result == null;
            if (result instanceof Number number) {
                values.longs[i] = number.longValue();
                values.doubles[i] = number.doubleValue();
            } else if (mask[i] != 0 && result instanceof Formula.Failure failure) {
                throw failure.rethrown();
            }
        }
        return values;
    }
}
