package io.chunkwise.cli.dataset;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.TimeUnits;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.rechunk.CellSource;
import io.chunkwise.ndarray.rechunk.Patch;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAccumulator;

/** Stores a variable's values in another way, where a file cannot take them as they are. */
public final class Recoding {

    public static final ElementType INT32 = new ElementType(ElementType.Kind.INT, Integer.BYTES);
    public static final ElementType INT64 = new ElementType(ElementType.Kind.INT, Long.BYTES);
    public static final ElementType FLOAT32 = new ElementType(ElementType.Kind.FLOAT, Float.BYTES);
    public static final ElementType FLOAT64 = new ElementType(ElementType.Kind.FLOAT, Double.BYTES);

    private static final Set<String> MISSING = Set.of(OutputVariable.FILL_VALUE, "missing_value");

    /** Attributes that are true of stored values, and not of those that they stand for. */
    private static final Set<String> PACKING =
            Set.of("scale_factor", "add_offset", "valid_range", "valid_min", "valid_max");

    private static final List<TimeUnit> TIME_UNITS =
            List.of(
                    TimeUnit.DAYS,
                    TimeUnit.HOURS,
                    TimeUnit.MINUTES,
                    TimeUnit.SECONDS,
                    TimeUnit.MILLISECONDS,
                    TimeUnit.MICROSECONDS);

    /** Encodes the decoded value at an index, and stores it at a position in the target cells. */
    @FunctionalInterface
    private interface Encoder {
        void put(Values values, int index, Cells into, int position);
    }

    private Recoding() {}

    /**
     * Unpacks the values to floats, with NaN for missing values. A time stays a count of its units.
     */
    public static OutputVariable toFloats(OutputVariable variable, ElementType type) {
        Field field = variable.field().asNumbers();
        boolean floats = field.kind() == ValueKind.FLOAT;
        return recode(
                variable,
                field,
                type,
                decodedAttributes(variable),
                (values, i, into, at) ->
                        type.putDouble(
                                into.bytes(),
                                at,
                                values.nulls[i]
                                        ? Double.NaN
                                        : floats
                                                ? values.doubles[i]
                                                : field.type().toDouble(values.longs[i])));
    }

    /** Float32 if that type holds every value of all the variables, and otherwise float64. */
    public static ElementType floatsFor(List<OutputVariable> variables) {
        return variables.stream()
                        .allMatch(
                                variable ->
                                        !variable.field().isPacked()
                                                && variable.type().width()
                                                        <= (variable.type().kind()
                                                                        == ElementType.Kind.FLOAT
                                                                ? Float.BYTES
                                                                : Short.BYTES))
                ? FLOAT32
                : FLOAT64;
    }

    /**
     * Stores integers that are not packed in another type. The type's least value marks missing
     * cells, so all values must lie above it.
     */
    public static OutputVariable toIntegers(
            OutputVariable variable, ElementType type, boolean canBeMissing) {
        long fill = least(type);
        Attributes attributes = decodedAttributes(variable);
        return recode(
                variable,
                variable.field().asNumbers(),
                type,
                canBeMissing ? attributes.with(OutputVariable.FILL_VALUE, fill) : attributes,
                (values, i, into, at) ->
                        type.putLong(into.bytes(), at, values.nulls[i] ? fill : values.longs[i]));
    }

    /** Strings of any length. Missing ones are empty. */
    static OutputVariable toText(OutputVariable variable) {
        return recode(
                variable,
                variable.field(),
                ElementType.TEXT,
                without(variable.attributes(), MISSING).with(OutputVariable.FILL_VALUE, ""),
                (values, i, into, at) ->
                        into.texts()[at] = values.nulls[i] ? "" : (String) values.objects[i]);
    }

    /**
     * Times as whole numbers of one unit since the first variable's epoch. This reads all the
     * times, to find the longest unit in which they are whole.
     */
    public static List<OutputVariable> toCommonTimes(
            List<OutputVariable> variables, boolean hasGaps) throws IOException {
        Attributes first = variables.get(0).attributes();
        String since = first.text("units").replaceFirst("(?is).*?\\ssince\\s", " since ");
        long epoch =
                TimeUnits.parse("days" + since, first.text("calendar")).orElseThrow().epochMicros();
        Deque<TimeUnit> units = new ArrayDeque<>(TIME_UNITS);
        LongAccumulator furthest = new LongAccumulator(Math::max, 0);
        AtomicBoolean missing = new AtomicBoolean(hasGaps);
        for (OutputVariable variable : variables) {
            variable.forEach(
                    (start, values, count) -> {
                        for (int i = 0; i < count; i++) {
                            long elapsed = values.nulls[i] ? 0 : values.longs[i] - epoch;
                            missing.compareAndSet(false, values.nulls[i]);
                            furthest.accumulate(Math.abs(elapsed));
                            while (elapsed % units.element().toMicros(1) != 0) {
                                units.remove();
                            }
                        }
                    });
        }
        long step = units.element().toMicros(1);
        ElementType type = furthest.get() / step < Integer.MAX_VALUE ? INT32 : INT64;
        long fill = least(type);
        Attributes attributes =
                without(
                                decodedAttributes(variables.get(0)),
                                Set.of("actual_range", "valid_range", "valid_min", "valid_max"))
                        .with("units", units.element().name().toLowerCase(Locale.ROOT) + since);
        return variables.stream()
                .map(
                        variable ->
                                recode(
                                        variable,
                                        variable.field(),
                                        type,
                                        missing.get()
                                                ? attributes.with(OutputVariable.FILL_VALUE, fill)
                                                : attributes,
                                        (values, i, into, at) ->
                                                type.putLong(
                                                        into.bytes(),
                                                        at,
                                                        values.nulls[i]
                                                                ? fill
                                                                : (values.longs[i] - epoch)
                                                                        / step)))
                .toList();
    }

    public static Attributes without(Attributes attributes, Set<String> names) {
        Map<String, Object> kept = new LinkedHashMap<>(attributes.values());
        kept.keySet().removeAll(names);
        return new Attributes(kept);
    }

    private static long least(ElementType type) {
        return Long.MIN_VALUE >> (Long.SIZE - Byte.SIZE * type.width());
    }

    private static Attributes decodedAttributes(OutputVariable variable) {
        Attributes attributes =
                without(
                        without(variable.attributes(), MISSING),
                        Set.of("_Unsigned", "nodata", "dtype"));
        return variable.field().isPacked() ? without(attributes, PACKING) : attributes;
    }

    private static OutputVariable recode(
            OutputVariable variable,
            Field field,
            ElementType type,
            Attributes attributes,
            Encoder encoder) {
        return new OutputVariable(
                variable.name(),
                variable.dimensions(),
                type,
                attributes,
                new RecodedCells(variable.cells(), field, type, encoder));
    }

    private record RecodedCells(CellSource source, Field field, ElementType type, Encoder encoder)
            implements CellSource {

        @Override
        public long decodedLength(int axis, long start, long end) {
            return source.decodedLength(axis, start, end);
        }

        @Override
        public void read(Box box, Patch.Consumer consumer) throws IOException {
            source.read(
                    box,
                    patch -> {
                        Values values =
                                new Values(
                                        Math.min(OutputVariable.BATCH_VALUES, patch.cellCount()));
                        try (Cells cells = Cells.allocate(type, patch.shape())) {
                            patch.forEachLine(
                                    0,
                                    OutputVariable.BATCH_VALUES,
                                    (position, stride, count, ordinal) -> {
                                        field.read(
                                                patch.variables().get(0),
                                                position,
                                                stride,
                                                count,
                                                values);
                                        for (int i = 0; i < count; i++) {
                                            encoder.put(
                                                    values, i, cells, (ordinal + i) * type.width());
                                        }
                                    });
                            consumer.accept(
                                    new Patch(patch.origin(), patch.shape(), List.of(cells)));
                        }
                    });
        }
    }
}
