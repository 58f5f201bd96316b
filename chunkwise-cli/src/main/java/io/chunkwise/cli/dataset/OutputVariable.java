package io.chunkwise.cli.dataset;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.Fields;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.ndarray.rechunk.AxisMap;
import io.chunkwise.ndarray.rechunk.CellKind;
import io.chunkwise.ndarray.rechunk.CellSource;
import io.chunkwise.ndarray.rechunk.PlacedCells;

import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * A variable to be written. Its attributes alone say what its stored values mean, whatever format
 * it came from.
 */
public record OutputVariable(
        String name,
        List<Dimension> dimensions,
        ElementType type,
        Attributes attributes,
        CellSource cells) {

    public static final String FILL_VALUE = "_FillValue";

    /** The most values that a {@link ValueConsumer} gets at once. */
    static final int BATCH_VALUES = 4096;

    /** Receives decoded values that lie along the last dimension. */
    @FunctionalInterface
    public interface ValueConsumer {
        /**
         * @param start the indexes of the first value
         */
        void accept(long[] start, Values values, int count);
    }

    public OutputVariable withAttributes(Attributes others) {
        return new OutputVariable(name, dimensions, type, others, cells);
    }

    /** The same values on other dimensions, at the indexes that the axis maps give. */
    public OutputVariable withPlacement(List<Dimension> others, List<AxisMap> axes) {
        return new OutputVariable(name, others, type, attributes, new PlacedCells(cells, axes));
    }

    public List<String> dimensionNames() {
        return dimensions.stream().map(Dimension::name).toList();
    }

    public long[] shape() {
        return dimensions.stream().mapToLong(Dimension::length).toArray();
    }

    public long bytes() {
        return Limits.product(Limits.product(shape()), type.heapBytes());
    }

    /** Whether it holds one character in each cell, as NetCDF-3 stores strings. */
    public boolean isCharArray() {
        return type.equals(new ElementType(ElementType.Kind.CHARS, 1)) && !dimensions.isEmpty();
    }

    /** How the variable is decoded, going by its own attributes alone. */
    public Field field() {
        return Fields.of(
                        new Dataset(
                                new Path("/"), "", Attributes.NONE, List.of(header()), List.of()))
                .get(0);
    }

    /**
     * The cells' type, and what a tile holds where there is no cell: the variable's missing value,
     * if it has one.
     */
    public CellKind cellKind() {
        byte[] cell = new byte[type.width()];
        Field field = field();
        switch (type.kind()) {
            case FLOAT ->
                    type.putDouble(
                            cell,
                            0,
                            attributes.get(FILL_VALUE) instanceof Number fill
                                    ? fill.doubleValue()
                                    : Double.NaN);
            case BOOL, INT, UINT ->
                    type.putLong(
                            cell, 0, LongStream.of(field.missingIntegers()).findFirst().orElse(0));
            case CHARS, UNICODE -> cell = type.encode(attributes.text(FILL_VALUE));
            case TEXT, OPAQUE -> {
                return new CellKind(type, Cells.repeating(attributes.text(FILL_VALUE), 0));
            }
        }
        return new CellKind(type, Cells.repeating(cell, 0));
    }

    /** Whether a cell can be left without a value. */
    public boolean canBeMissing() {
        return type.kind() == ElementType.Kind.FLOAT
                || field().kind() == ValueKind.TEXT
                || field().missingIntegers().length > 0;
    }

    /** Decodes all cells, in any order. Not for a char array. */
    public void forEach(ValueConsumer consumer) throws IOException {
        Field field = field();
        Values values = new Values((int) Math.min(BATCH_VALUES, Limits.product(shape())));
        cells.read(
                Box.whole(dimensions),
                patch -> {
                    Box box = patch.box();
                    patch.forEachLine(
                            0,
                            BATCH_VALUES,
                            (position, stride, count, ordinal) -> {
                                field.read(
                                        patch.variables().get(0), position, stride, count, values);
                                consumer.accept(box.get(ordinal), values, count);
                            });
                });
    }

    /**
     * The values of a variable with at most one dimension: Doubles, Strings, Longs for times and
     * integers, and null where one is missing.
     */
    public List<@Nullable Object> values() throws IOException {
        @Nullable Object[] all = new Object[Math.toIntExact(Limits.product(shape()))];
        ValueKind kind = field().kind();
        forEach(
                (start, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        all[(start.length == 0 ? 0 : (int) start[0]) + i] =
                                values.nulls[i]
                                        ? null
                                        : switch (kind) {
                                            case TEXT -> values.objects[i];
                                            // Adding 0 makes -0.0 equal to 0.0.
                                            case FLOAT -> Double.valueOf(values.doubles[i] + 0.0);
                                            case BOOLEAN, INTEGER, UNSIGNED_LONG, TIME ->
                                                    Long.valueOf(values.longs[i]);
                                        };
                    }
                });
        return Arrays.asList(all);
    }

    /** One of the {@link #values} as a person reads it. */
    public String describe(@Nullable Object value) {
        Field field = field();
        if (value instanceof Long time && field.kind() == ValueKind.TIME) {
            return field.calendar().format(time).replace('T', ' ');
        }
        return value instanceof Double number && number == number.floatValue()
                ? Float.toString(number.floatValue())
                : String.valueOf(value);
    }

    /** The variable without its cells, for the CF code that looks only at names and attributes. */
    Variable header() {
        return new Variable(
                name,
                dimensions,
                type,
                attributes,
                List.of(),
                ChunkGrid.refused(dimensions.size(), "its cells are read through its CellSource"));
    }
}
