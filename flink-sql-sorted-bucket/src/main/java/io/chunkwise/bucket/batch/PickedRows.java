package io.chunkwise.bucket.batch;

import io.chunkwise.expression.vector.Vector;

import org.jspecify.annotations.Nullable;

/** For each row of a batch, the row of another batch that its values come from. */
final class PickedRows {

    /** Stands in for a row number where all values are to be NULL. */
    static final int NONE = -1;

    int[] rows = {};

    /** Whether any row may be {@link #NONE}. */
    boolean padded;

    /** Makes room for this many rows, and forgets the old ones. */
    int[] reset(int capacity) {
        if (rows.length < capacity) {
            rows = new int[capacity];
        }
        return rows;
    }

    Vector take(Vector from, Vector into) {
        int size = into.size;
        int[] picked = rows;
        if (padded || from.flagged) {
            byte[] flags = into.writableFlags();
            for (int i = 0; i < size; i++) {
                flags[i] = picked[i] == NONE ? Vector.NULL : (byte) from.flagsAt(picked[i]);
            }
            into.failure = from.failure;
        }
        if (from.size == 0) {
            return into;
        }
        switch (from.kind) {
            case LONGS -> {
                long[] source = from.longs;
                long[] target = into.longs;
                for (int i = 0; i < size; i++) {
                    target[i] = source[Math.max(picked[i], 0)];
                }
            }
            case DOUBLES -> {
                double[] source = from.doubles;
                double[] target = into.doubles;
                for (int i = 0; i < size; i++) {
                    target[i] = source[Math.max(picked[i], 0)];
                }
            }
            case OBJECTS -> {
                @Nullable Object[] source = from.objects;
                @Nullable Object[] target = into.objects;
                for (int i = 0; i < size; i++) {
                    target[i] = source[Math.max(picked[i], 0)];
                }
            }
        }
        return into;
    }

    BatchKeys take(BatchKeys from, BatchKeys into, int size) {
        for (int i = 0; i < size; i++) {
            into.copy(i, from, rows[i]);
        }
        return into;
    }
}
