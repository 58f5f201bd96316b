package io.chunkwise.expression.eval;

import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.Axis;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.OptionalInt;

/**
 * Finds the cells for which an expression is TRUE. It counts them first, and lists them only if a
 * later step asks which they are. The list is not needed when all or none of a batch's cells pass,
 * or when the cells are only counted.
 */
@Internal
public final class CellFilter {

    private final BatchColumn truth;
    private final @Nullable Threshold threshold;
    private final @Nullable BatchColumn compared;
    private int[] cells = {};

    public CellFilter(Expression expression, Scope scope) {
        BatchColumn column = scope.bind(expression);
        Axes axes = scope.axes().covering(column.axes());
        this.truth = scope.map(column, axes);
        this.threshold = Threshold.of(expression);
        this.compared = threshold == null ? null : scope.map(scope.bind(threshold.operand()), axes);
    }

    /** The axes along which the cells are picked. */
    public Axes axes() {
        return truth.axes();
    }

    /** Moves an axis to the cells of the current batch that pass. */
    public void pick(Axis axis) {
        int count = count();
        axis.pick(() -> list(count), count);
    }

    private int count() {
        OptionalInt counted =
                threshold == null || compared == null
                        ? OptionalInt.empty()
                        : threshold.count(compared);
        if (counted.isPresent()) {
            return counted.getAsInt();
        }
        Vector values = truth.values().requireNoFailure();
        long[] longs = values.longs;
        int size = values.size;
        long count = 0;
        if (values.flagged) {
            for (int i = 0; i < size; i++) {
                count += values.flags[i] == 0 ? longs[i] : 0;
            }
        } else {
            for (int i = 0; i < size; i++) {
                count += longs[i];
            }
        }
        return (int) count;
    }

    /** Writes every cell's number, and steps on only past a cell that passes, to avoid a branch. */
    private int[] list(int count) {
        Vector values = truth.values();
        long[] longs = values.longs;
        int size = values.size;
        cells = cells.length < size ? new int[size] : cells;
        int[] list = cells;
        int found = 0;
        if (values.flagged) {
            for (int i = 0; i < size; i++) {
                list[found] = i;
                found += values.flags[i] == 0 ? (int) longs[i] : 0;
            }
        } else {
            for (int i = 0; i < size && found < count; i++) {
                list[found] = i;
                found += (int) longs[i];
            }
        }
        return list;
    }
}
