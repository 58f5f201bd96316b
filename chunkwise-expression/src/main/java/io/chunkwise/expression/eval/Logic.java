package io.chunkwise.expression.eval;

import io.chunkwise.expression.vector.Vector;

/** SQL's logic of three values. A failure counts only where Flink would have evaluated it. */
final class Logic {
    private Logic() {}

    /**
     * AND or OR.
     *
     * @param decisive the value of an operand that decides the result: 0 for AND, and 1 for OR
     */
    static void andOr(Vector left, Vector right, long decisive, Vector into) {
        long[] a = left.longs;
        long[] b = right.longs;
        long[] out = into.longs;
        int size = into.size;
        if (decisive == 0) {
            for (int i = 0; i < size; i++) {
                out[i] = a[i] & b[i];
            }
        } else {
            for (int i = 0; i < size; i++) {
                out[i] = a[i] | b[i];
            }
        }
        if (left.flagged || right.flagged) {
            byte[] flags = into.writableFlags();
            into.failure = left.failure == null ? right.failure : left.failure;
            for (int i = 0; i < size; i++) {
                int first = left.flagsAt(i);
                int second = right.flagsAt(i);
                if ((first == 0 && a[i] == decisive)
                        || (first <= Vector.NULL && second == 0 && b[i] == decisive)) {
                    out[i] = decisive;
                } else {
                    flags[i] = (byte) (first | second);
                }
            }
        }
    }

    static void not(Vector operand, Vector into) {
        long[] a = operand.longs;
        long[] out = into.longs;
        for (int i = 0; i < into.size; i++) {
            out[i] = a[i] ^ 1;
        }
    }

    static void isNull(Vector operand, Vector into) {
        for (int i = 0; i < into.size; i++) {
            into.longs[i] = operand.flagsAt(i) & Vector.NULL;
        }
        keepFailures(operand, into);
    }

    static void isTrue(Vector operand, Vector into) {
        for (int i = 0; i < into.size; i++) {
            into.longs[i] = operand.flagsAt(i) == 0 ? operand.longs[i] : 0;
        }
        keepFailures(operand, into);
    }

    static void choose(Vector condition, Vector then, Vector otherwise, Vector into) {
        int size = into.size;
        switch (into.kind) {
            case LONGS -> {
                for (int i = 0; i < size; i++) {
                    into.longs[i] = holds(condition, i) ? then.longs[i] : otherwise.longs[i];
                }
            }
            case DOUBLES -> {
                for (int i = 0; i < size; i++) {
                    into.doubles[i] = holds(condition, i) ? then.doubles[i] : otherwise.doubles[i];
                }
            }
            case OBJECTS -> {
                for (int i = 0; i < size; i++) {
                    into.objects[i] = holds(condition, i) ? then.objects[i] : otherwise.objects[i];
                }
            }
        }
        if (then.flagged || otherwise.flagged) {
            byte[] flags = into.writableFlags();
            into.failure = then.failure == null ? otherwise.failure : then.failure;
            for (int i = 0; i < size; i++) {
                flags[i] = (byte) (holds(condition, i) ? then.flagsAt(i) : otherwise.flagsAt(i));
            }
        }
        keepFailures(condition, into);
    }

    private static boolean holds(Vector condition, int cell) {
        return condition.longs[cell] != 0 && condition.flagsAt(cell) == 0;
    }

    private static void keepFailures(Vector operand, Vector into) {
        Exception failure = operand.failure;
        for (int i = 0; failure != null && i < into.size; i++) {
            if ((operand.flagsAt(i) & Vector.FAILED) != 0) {
                into.fail(i, failure);
            }
        }
    }
}
