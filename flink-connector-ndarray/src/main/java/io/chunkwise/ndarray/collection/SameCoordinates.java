package io.chunkwise.ndarray.collection;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.grid.RegionReader;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Compares two files' coordinates by their decoded values, whatever their units and types. */
final class SameCoordinates {

    private static final int RUN = 4096;

    private SameCoordinates() {}

    /** A coordinate of several dimensions is compared along its first and its last line. */
    static boolean test(Storage storage, Field one, Field other) throws IOException {
        if (!one.dimensions().equals(other.dimensions())
                || (one.kind() != other.kind() && !(isNumber(one) && isNumber(other)))
                || (one.kind() == ValueKind.TIME
                        && one.calendar() != other.calendar()
                        && !(one.calendar().isGregorian() && other.calendar().isGregorian()))) {
            return false;
        }
        Box whole = Box.whole(one.dimensions());
        if (whole.size() == 0) {
            return true;
        }
        int last = whole.rank() - 1;
        long length = last < 0 ? 1 : whole.axis(last).size();
        boolean asFloat32 = isFloat32(one) || isFloat32(other);
        for (long line : LongStream.of(0, whole.size() - length).distinct().toArray()) {
            for (long from = 0; from < length; from += RUN) {
                long[] start = whole.get(line + from);
                int count = (int) Math.min(RUN, length - from);
                Box run =
                        whole.map(
                                axis ->
                                        IndexRanges.of(
                                                start[axis],
                                                start[axis] + (axis == last ? count : 1)));
                if (!read(storage, one, run, asFloat32)
                        .equals(read(storage, other, run, asFloat32))) {
                    return false;
                }
            }
        }
        return true;
    }

    private static List<Object> read(Storage storage, Field field, Box run, boolean asFloat32)
            throws IOException {
        Placement placement =
                new Placement(
                        field.variable(),
                        IntStream.range(0, run.rank()).boxed().toList(),
                        /* coordinate= */ true);
        Region region =
                new RegionReader(storage, placement, 0, new LongAdder())
                        .read(placement.project(run));
        int count = (int) run.size();
        Values values = new Values(count);
        try (Cells cells = region.cells()) {
            long position = region.base();
            for (int axis = 0; axis < run.rank(); axis++) {
                position += run.axis(axis).first() * cells.stride(axis);
            }
            field.read(
                    cells,
                    (int) position,
                    run.rank() == 0 ? 0 : cells.stride(run.rank() - 1),
                    count,
                    values);
        }
        return IntStream.range(0, count).mapToObj(i -> value(field, values, i, asFloat32)).toList();
    }

    private static Object value(Field field, Values values, int i, boolean asFloat32) {
        if (values.nulls[i]) {
            return Optional.empty();
        }
        if (!isNumber(field)) {
            return field.kind() == ValueKind.TEXT
                    ? values.objects[i]
                    : Long.valueOf(values.longs[i]);
        }
        double number =
                field.kind() == ValueKind.FLOAT ? values.doubles[i] : (double) values.longs[i];
        return (asFloat32 ? (float) number : number) + 0.0;
    }

    private static boolean isNumber(Field field) {
        return field.kind() == ValueKind.FLOAT || field.kind() == ValueKind.INTEGER;
    }

    private static boolean isFloat32(Field field) {
        return field.variable().type().equals(new ElementType(ElementType.Kind.FLOAT, Float.BYTES));
    }
}
