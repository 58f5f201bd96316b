package io.chunkwise.expression.step;

import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.Axis;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * The shapes and values of some columns that each vary along only some axes of a batch, as latitude
 * and longitude do. The values are few, so they make a cheap key under which to cache what was
 * computed for each cell of the batch. Another batch with the same signature, such as the same box
 * of another block, reuses the result.
 */
@SuppressWarnings("ArrayRecordComponent") // Compared by content, and never changed.
record BatchSignature(long[] words, List<Object> objects) {
    /**
     * Returns null unless the columns lie along the axes, have far fewer values than the axes have
     * cells, and have no flags.
     */
    static @Nullable BatchSignature ifSmall(List<BatchColumn> columns, Axes axes) {
        return 2 * length(columns, axes) > axes.size() ? null : of(columns, axes);
    }

    /** Returns null unless the columns lie along the axes and have no flags. */
    static @Nullable BatchSignature of(List<BatchColumn> columns, Axes axes) {
        List<Axis> all = axes.list();
        for (BatchColumn column : columns) {
            if (!axes.containsAll(column.axes())) {
                return null;
            }
        }
        long[] words = new long[length(columns, axes)];
        List<Object> objects = new ArrayList<>();
        int at = 0;
        words[at++] = all.size();
        for (BatchColumn column : columns) {
            Vector values = column.values();
            if (values.flagged) {
                return null;
            }
            for (Axis axis : all) {
                words[at++] = column.axes().contains(axis) ? axis.length() : 0;
            }
            for (int cell = 0; cell < values.size; cell++) {
                words[at++] = values.fingerprint(cell);
                if (values.kind == Vector.Kind.OBJECTS) {
                    objects.add(requireNonNull(values.objects[cell]));
                }
            }
        }
        return new BatchSignature(words, objects);
    }

    private static int length(List<BatchColumn> columns, Axes axes) {
        int length = 1;
        for (BatchColumn column : columns) {
            length += axes.list().size() + column.axes().size();
        }
        return length;
    }

    /** About how much memory the signature takes as the key of a map. */
    long bytes() {
        return 256 + (long) Long.BYTES * words.length + 64L * objects.size();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof BatchSignature values
                && Arrays.equals(words, values.words)
                && objects.equals(values.objects);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(words);
    }
}
