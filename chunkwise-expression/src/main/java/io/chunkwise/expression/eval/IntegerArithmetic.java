package io.chunkwise.expression.eval;

import io.chunkwise.expression.plan.Operation;
import io.chunkwise.expression.vector.Vector;

/** Functions of integers, computed in 64 bits. */
final class IntegerArithmetic {
    private IntegerArithmetic() {}

    /** A function of one operand gets that operand as both {@code a} and {@code b}. */
    @FunctionalInterface
    private interface Loop {
        void run(long[] a, long[] b, long[] out, int size);
    }

    static Kernel kernel(Operation operation) {
        if (operation == Operation.DIVIDE || operation == Operation.REMAINDER) {
            return (operands, into) ->
                    divide(
                            operands[0].longs,
                            operands[1].longs,
                            operation == Operation.REMAINDER,
                            into);
        }
        Loop loop = loop(operation);
        return (operands, into) ->
                loop.run(
                        operands[0].longs,
                        operands[operands.length - 1].longs,
                        into.longs,
                        into.size);
    }

    private static Loop loop(Operation operation) {
        return switch (operation) {
            case ADD ->
                    (a, b, out, size) -> {
                        for (int i = 0; i < size; i++) {
                            out[i] = a[i] + b[i];
                        }
                    };
            case SUBTRACT ->
                    (a, b, out, size) -> {
                        for (int i = 0; i < size; i++) {
                            out[i] = a[i] - b[i];
                        }
                    };
            case MULTIPLY ->
                    (a, b, out, size) -> {
                        for (int i = 0; i < size; i++) {
                            out[i] = a[i] * b[i];
                        }
                    };
            case GREATEST ->
                    (a, b, out, size) -> {
                        for (int i = 0; i < size; i++) {
                            out[i] = Math.max(a[i], b[i]);
                        }
                    };
            case LEAST ->
                    (a, b, out, size) -> {
                        for (int i = 0; i < size; i++) {
                            out[i] = Math.min(a[i], b[i]);
                        }
                    };
            case NEGATE ->
                    (a, b, out, size) -> {
                        for (int i = 0; i < size; i++) {
                            out[i] = -a[i];
                        }
                    };
            case ABS ->
                    (a, b, out, size) -> {
                        for (int i = 0; i < size; i++) {
                            out[i] = Math.abs(a[i]);
                        }
                    };
            default ->
                    throw new IllegalArgumentException(operation + " is no function of integers.");
        };
    }

    private static void divide(long[] a, long[] b, boolean remainder, Vector into) {
        for (int i = 0; i < into.size; i++) {
            if (b[i] != 0) {
                into.longs[i] = remainder ? a[i] % b[i] : a[i] / b[i];
            } else if (into.flagsAt(i) == 0) {
                into.fail(
                        i,
                        into.failure == null ? new ArithmeticException("/ by zero") : into.failure);
            }
        }
    }
}
