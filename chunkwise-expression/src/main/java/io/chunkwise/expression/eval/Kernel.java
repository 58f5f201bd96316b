package io.chunkwise.expression.eval;

import io.chunkwise.expression.plan.BatchFunction;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Operation;
import io.chunkwise.expression.vector.Vector;

import java.util.function.IntConsumer;

/** Computes each cell of a vector from the same cell of its operands. */
@FunctionalInterface
interface Kernel {
    void apply(Vector[] operands, Vector into);

    /** The kernel of a call that {@link FloatFormula} does not compute. */
    static Kernel of(Expression.Call call) {
        Operation operation = call.operation();
        return switch (operation) {
            case AND -> (operands, into) -> Logic.andOr(operands[0], operands[1], 0, into);
            case OR -> (operands, into) -> Logic.andOr(operands[0], operands[1], 1, into);
            case IS_NULL -> (operands, into) -> Logic.isNull(operands[0], into);
            case IS_TRUE -> (operands, into) -> Logic.isTrue(operands[0], into);
            case IF ->
                    (operands, into) -> Logic.choose(operands[0], operands[1], operands[2], into);
            case NOT -> strict((operands, into) -> Logic.not(operands[0], into));
            case CAST -> strict((operands, into) -> Casts.cast(operands[0], into));
            case LESS,
                    LESS_OR_EQUAL,
                    EQUAL,
                    NOT_LESS,
                    NOT_LESS_OR_EQUAL,
                    NOT_EQUAL,
                    COMPARE,
                    IDENTICAL ->
                    strict(
                            (operands, into) ->
                                    Comparisons.compare(operation, operands[0], operands[1], into));
            default -> {
                Kernel arithmetic = IntegerArithmetic.kernel(operation);
                yield strict(
                        (operands, into) -> {
                            arithmetic.apply(operands, into);
                            Casts.narrow(into);
                        });
            }
        };
    }

    static Kernel of(BatchFunction function) {
        return strict(
                (operands, into) -> {
                    IntConsumer computation = function.onBatch(operands, into);
                    for (int cell = 0; cell < into.size; cell++) {
                        try {
                            if (into.flagsAt(cell) == 0) {
                                computation.accept(cell);
                            }
                        } catch (RuntimeException e) {
                            into.fail(cell, e);
                        }
                    }
                });
    }

    /** Wraps a kernel so that its result is NULL or fails wherever an operand does. */
    private static Kernel strict(Kernel kernel) {
        return (operands, into) -> {
            for (Vector operand : operands) {
                into.addFlagsOf(operand);
            }
            kernel.apply(operands, into);
        };
    }
}
