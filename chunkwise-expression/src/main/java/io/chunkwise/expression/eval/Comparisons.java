package io.chunkwise.expression.eval;

import io.chunkwise.expression.plan.Operation;
import io.chunkwise.expression.vector.Vector;

import java.util.Objects;

/** Comparisons of two vectors of one kind. */
final class Comparisons {
    private Comparisons() {}

    static void compare(Operation operation, Vector left, Vector right, Vector into) {
        long[] out = into.longs;
        int size = into.size;
        switch (operation) {
            case LESS -> less(left, right, 1, out, size);
            case NOT_LESS -> less(left, right, 0, out, size);
            case LESS_OR_EQUAL -> lessOrEqual(left, right, 1, out, size);
            case NOT_LESS_OR_EQUAL -> lessOrEqual(left, right, 0, out, size);
            case EQUAL -> equal(left, right, 1, out, size);
            case NOT_EQUAL -> equal(left, right, 0, out, size);
            case COMPARE -> {
                for (int i = 0; i < size; i++) {
                    out[i] = Double.compare(left.doubles[i], right.doubles[i]);
                }
            }
            default -> identical(left, right, out, size);
        }
    }

    private static void less(Vector left, Vector right, long ifTrue, long[] out, int size) {
        long ifFalse = ifTrue ^ 1;
        if (left.kind == Vector.Kind.DOUBLES) {
            for (int i = 0; i < size; i++) {
                out[i] = left.doubles[i] < right.doubles[i] ? ifTrue : ifFalse;
            }
        } else {
            for (int i = 0; i < size; i++) {
                out[i] = left.longs[i] < right.longs[i] ? ifTrue : ifFalse;
            }
        }
    }

    private static void lessOrEqual(Vector left, Vector right, long ifTrue, long[] out, int size) {
        long ifFalse = ifTrue ^ 1;
        if (left.kind == Vector.Kind.DOUBLES) {
            for (int i = 0; i < size; i++) {
                out[i] = left.doubles[i] <= right.doubles[i] ? ifTrue : ifFalse;
            }
        } else {
            for (int i = 0; i < size; i++) {
                out[i] = left.longs[i] <= right.longs[i] ? ifTrue : ifFalse;
            }
        }
    }

    private static void equal(Vector left, Vector right, long ifTrue, long[] out, int size) {
        long ifFalse = ifTrue ^ 1;
        if (left.kind == Vector.Kind.DOUBLES) {
            for (int i = 0; i < size; i++) {
                out[i] = left.doubles[i] == right.doubles[i] ? ifTrue : ifFalse;
            }
        } else {
            for (int i = 0; i < size; i++) {
                out[i] = left.longs[i] == right.longs[i] ? ifTrue : ifFalse;
            }
        }
    }

    private static void identical(Vector left, Vector right, long[] out, int size) {
        if (left.kind == Vector.Kind.OBJECTS) {
            for (int i = 0; i < size; i++) {
                out[i] = Objects.equals(left.objects[i], right.objects[i]) ? 1 : 0;
            }
        } else {
            for (int i = 0; i < size; i++) {
                out[i] = left.fingerprint(i) == right.fingerprint(i) ? 1 : 0;
            }
        }
    }
}
