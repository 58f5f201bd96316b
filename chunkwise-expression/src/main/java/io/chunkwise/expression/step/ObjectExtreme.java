package io.chunkwise.expression.step;

import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.data.binary.BinaryStringData;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;

import static java.util.Objects.requireNonNull;

/**
 * The least or greatest timestamp, decimal or string of each group. A <i>run</i> is a stretch of
 * consecutive cells.
 */
final class ObjectExtreme extends Accumulator {

    /** A reference and a small object. */
    private static final int VALUE_BYTES = 40;

    /** The memory that a string takes in addition to its bytes. */
    private static final int STRING_BYTES = 128;

    private final int sign;
    private @Nullable Object[] extremes = {};
    private long textBytes;

    ObjectExtreme(boolean greatest) {
        this.sign = greatest ? 1 : -1;
    }

    @Override
    int bytesPerGroup() {
        return super.bytesPerGroup()
                + VALUE_BYTES
                + (int) (textBytes / Math.max(1, extremes.length));
    }

    @Override
    public void grow(int capacity) {
        super.grow(capacity);
        extremes = Arrays.copyOf(extremes, capacity);
    }

    @Override
    @SuppressWarnings({"unchecked", "ReferenceEquality"}) // A column's values are of one class.
    void addValues(Vector values, GroupRun run) {
        Object previous = null;
        int previousGroup = -1;
        for (int i = 0; i < run.length; i++) {
            Object value = requireNonNull(values.objects[run.firstCell + i]);
            int group = run.group(i);
            // A join repeats the same object for each partner, and comparing it once is enough.
            if (value == previous && group == previousGroup) {
                continue;
            }
            previous = value;
            previousGroup = group;
            Object extreme = extremes[group];
            if (extreme == null
                    || sign * Integer.signum(((Comparable<Object>) value).compareTo(extreme)) > 0) {
                // A string may be a view of a whole page, which must not be kept alive.
                Object kept = value instanceof BinaryStringData text ? text.copy() : value;
                textBytes += textBytesOf(kept) - textBytesOf(extreme);
                extremes[group] = kept;
            }
        }
    }

    @Override
    void write(int group, long count, Vector[] fields, int cell) {
        fields[0].set(cell, extremes[group]);
    }

    private static long textBytesOf(@Nullable Object value) {
        return value instanceof BinaryStringData text ? STRING_BYTES + text.getSizeInBytes() : 0;
    }
}
