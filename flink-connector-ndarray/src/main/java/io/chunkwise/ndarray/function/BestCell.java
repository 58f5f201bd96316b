package io.chunkwise.ndarray.function;

import io.chunkwise.expression.plan.Summary;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalType;

import org.jspecify.annotations.Nullable;

import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * The label and the value of the cell that {@link ArgExtreme} picks from the cells of a group that
 * one reader has seen.
 */
final class BestCell implements Summary {
    /** Which end of the order is the best. */
    enum Direction implements Summary.Kind {
        LEAST(-1),
        GREATEST(1);

        final int sign;

        Direction(int sign) {
            this.sign = sign;
        }

        @Override
        public Summary start() {
            return new BestCell(sign);
        }

        @Override
        public List<LogicalType> fieldTypes(List<LogicalType> arguments) {
            return arguments.stream().map(type -> type.copy(true)).toList();
        }
    }

    private final int sign;
    private @Nullable Object label;
    private @Nullable Object value;

    private BestCell(int sign) {
        this.sign = sign;
    }

    /** The sign of the order of two values of one class. */
    @SuppressWarnings("unchecked") // The functions accept only types that have an order.
    static int compare(Object one, Object other) {
        return Integer.signum(((Comparable<Object>) one).compareTo(other));
    }

    private static int compare(Vector values, int cell, Object other) {
        return switch (values.kind) {
            case LONGS -> Long.compare(values.longs[cell], (Long) other);
            case DOUBLES -> Double.compare(values.doubles[cell], (Double) other);
            case OBJECTS -> compare(requireNonNull(values.objects[cell]), other);
        };
    }

    @Override
    public void add(Vector[] arguments, int cell) {
        Vector values = arguments[1];
        if (values.kind == Vector.Kind.DOUBLES && Double.isNaN(values.doubles[cell])) {
            return;
        }
        int order = value == null ? 1 : sign * compare(values, cell, value);
        if (order > 0 || (order == 0 && compare(arguments[0], cell, requireNonNull(label)) < 0)) {
            label = keep(arguments[0], cell);
            value = keep(values, cell);
        }
    }

    private static @Nullable Object keep(Vector values, int cell) {
        return switch (values.kind) {
            case LONGS -> values.longs[cell];
            case DOUBLES -> values.doubles[cell];
            // A string may be a view of bytes that the next batch overwrites.
            case OBJECTS ->
                    values.objects[cell] instanceof BinaryStringData text
                            ? text.copy()
                            : values.objects[cell];
        };
    }

    @Override
    public void write(Vector[] fields, int cell) {
        fields[0].set(cell, label);
        fields[1].set(cell, value);
    }

    @Override
    public long bytes() {
        return bytes(label) + bytes(value);
    }

    private static long bytes(@Nullable Object kept) {
        return kept instanceof BinaryStringData text ? 160 + text.getSizeInBytes() : 40;
    }
}
