package io.chunkwise.expression.eval;

import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Java's casts to and from integers, which are Flink's too. */
final class Casts {
    private Casts() {}

    static void cast(Vector from, Vector into) {
        int size = into.size;
        LogicalTypeRoot target = into.type.getTypeRoot();
        if (from.kind == into.kind) {
            System.arraycopy(from.longs, 0, into.longs, 0, size);
        } else if (target == LogicalTypeRoot.DOUBLE) {
            for (int i = 0; i < size; i++) {
                into.doubles[i] = (double) from.longs[i];
            }
        } else if (target == LogicalTypeRoot.FLOAT) {
            // Through a double, a long would be rounded twice.
            for (int i = 0; i < size; i++) {
                into.doubles[i] = (float) from.longs[i];
            }
        } else if (target == LogicalTypeRoot.BIGINT) {
            for (int i = 0; i < size; i++) {
                into.longs[i] = (long) from.doubles[i];
            }
        } else {
            for (int i = 0; i < size; i++) {
                into.longs[i] = (int) from.doubles[i];
            }
        }
        narrow(into);
    }

    /** Wraps 64-bit integers to the vector's type. */
    static void narrow(Vector vector) {
        int size = vector.size;
        long[] longs = vector.longs;

        int unusedBits =
                switch (vector.type.getTypeRoot()) {
                    case TINYINT -> Long.SIZE - Byte.SIZE;
                    case SMALLINT -> Long.SIZE - Short.SIZE;
                    case INTEGER -> Long.SIZE - Integer.SIZE;
                    default -> 0;
                };
        if (unusedBits > 0) {
            for (int i = 0; i < size; i++) {
                longs[i] = (longs[i] << unusedBits) >> unusedBits;
            }
        }
    }
}
