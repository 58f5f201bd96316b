package io.chunkwise.expression.eval;

import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Operation;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.jspecify.annotations.Nullable;

import java.util.OptionalInt;

/**
 * A comparison of floats with a constant, as in {@code t2m > 300}. Its matches can be counted
 * without storing a truth value for each cell.
 *
 * @param bound a value passes if it lies strictly on one side of this
 * @param above whether that side is the upper one
 * @param negated whether the other values pass instead, NaN among them
 */
record Threshold(Expression operand, double bound, boolean above, boolean negated) {

    /** Returns null for any other expression. */
    static @Nullable Threshold of(Expression expression) {
        if (!(expression instanceof Expression.Call call)) {
            return null;
        }
        Operation operation = call.operation();
        boolean strict = operation == Operation.LESS || operation == Operation.NOT_LESS;
        boolean negated =
                operation == Operation.NOT_LESS || operation == Operation.NOT_LESS_OR_EQUAL;
        if (!strict && !negated && operation != Operation.LESS_OR_EQUAL) {
            return null;
        }
        Expression lower = call.operands().get(0).withoutWidening();
        Expression upper = call.operands().get(1).withoutWidening();
        double least = floatConstant(lower);
        double most = floatConstant(upper);
        if (Double.isFinite(least)) {
            return new Threshold(
                    upper, strict ? least : Math.nextDown(least), /* above= */ true, negated);
        }
        return Double.isFinite(most)
                ? new Threshold(
                        lower, strict ? most : Math.nextUp(most), /* above= */ false, negated)
                : null;
    }

    /** How many of the operand's cells pass, unless its NULLs or failures need a closer look. */
    OptionalInt count(BatchColumn cells) {
        double edge = negated ? bound : above ? Math.nextUp(bound) : Math.nextDown(bound);
        OptionalInt stored =
                above != negated
                        ? cells.countBetween(edge, Double.POSITIVE_INFINITY)
                        : cells.countBetween(Double.NEGATIVE_INFINITY, edge);
        return stored.isPresent() || cells.values().flagged
                ? stored
                : OptionalInt.of(count(cells.values()));
    }

    private int count(Vector values) {
        int beyond =
                above
                        ? countAbove(values.doubles, values.size, bound)
                        : countBelow(values.doubles, values.size, bound);
        return negated ? values.size - beyond : beyond;
    }

    /** NaN unless the expression is a constant float. */
    private static double floatConstant(Expression expression) {
        return expression instanceof Expression.Constant constant
                        && constant.value() != null
                        && Vector.Kind.of(constant.type()) == Vector.Kind.DOUBLES
                ? constant.value().doubleValue()
                : Double.NaN;
    }

    private static int countAbove(double[] values, int size, double bound) {
        int count = 0;
        for (int i = 0; i < size; i++) {
            count += values[i] > bound ? 1 : 0;
        }
        return count;
    }

    private static int countBelow(double[] values, int size, double bound) {
        int count = 0;
        for (int i = 0; i < size; i++) {
            count += values[i] < bound ? 1 : 0;
        }
        return count;
    }
}
