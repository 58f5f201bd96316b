package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.format.zarr.ZarrStore;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** What an existing variable's values stand for, as the source would read them. */
final class StoredValues {

    private final Dataset dataset;
    private final Field field;
    private final ElementType type;
    private final Attributes attributes;

    StoredValues(Dataset dataset, Field field) {
        this.dataset = dataset;
        this.field = field;
        this.type = field.type();
        this.attributes = field.variable().attributes();
    }

    /**
     * @param valueType the type of the column's values, or of its elements
     * @throws IOException if the column's values cannot be stored here. It gives only the reason,
     *     and the caller adds the path.
     */
    ValueEncoding encoding(ArraySpec column, LogicalType valueType) throws IOException {
        // Changing the units would change the meaning of the values that are stored already.
        for (String name : List.of("units", "calendar")) {
            Object given = column.attributes().get(name);
            Object stored =
                    field.kind() == ValueKind.TIME ? timeAttribute(name) : attributes.get(name);
            if (given != null && stored != null && !stored.equals("") && !given.equals(stored)) {
                throw new IOException(
                        "it has the " + name + " '" + stored + "', not '" + given + "'");
            }
        }
        String charset = attributes.text("_Encoding");
        if (type.kind() == ElementType.Kind.CHARS && !charset.matches("(?i)|utf-?8")) {
            throw new IOException(
                    "its strings have the encoding '" + charset + "', and the sink writes UTF-8");
        }
        // A column that states the units of a time holds the numbers themselves.
        boolean holdsOffsets =
                valueType.is(LogicalTypeFamily.NUMERIC) && column.attributes().containsKey("units");
        boolean time = field.kind() == ValueKind.TIME && !holdsOffsets;
        boolean fits =
                switch (field.kind()) {
                    case BOOLEAN -> valueType.is(LogicalTypeRoot.BOOLEAN);
                    case INTEGER, UNSIGNED_LONG, FLOAT -> valueType.is(LogicalTypeFamily.NUMERIC);
                    case TEXT -> valueType.is(LogicalTypeFamily.CHARACTER_STRING);
                    case TIME ->
                            holdsOffsets
                                    || valueType.is(LogicalTypeFamily.CHARACTER_STRING)
                                    || (valueType.is(LogicalTypeFamily.DATETIME)
                                            && field.calendar().isGregorian());
                };
        if (!fits) {
            throw new IOException(
                    "it holds "
                            + (time ? "times in the calendar " + field.calendar() : type)
                            + ", which cannot be written from "
                            + valueType.copy(true).asSummaryString());
        }
        return new ValueEncoding(
                missing(time, column.fill() != null),
                time ? timeAttribute("units") : "",
                time ? timeAttribute("calendar") : "",
                field.scale(),
                field.offset(),
                field.kind() == ValueKind.BOOLEAN && type.kind() != ElementType.Kind.BOOL,
                Objects.equals(attributes.get(ZarrStore.NULL_ARRAYS_ATTRIBUTE), true));
    }

    /** What a chunk that was never written reads as. */
    String background() {
        return ArraySpec.textOf(type, field.variable().chunks().fill());
    }

    /**
     * @param nullable whether the column can be NULL. NaN and NaT then stand for that, even if no
     *     attribute says so.
     */
    private List<String> missing(boolean time, boolean nullable) {
        Set<String> missing = new LinkedHashSet<>();
        if (field.kind() == ValueKind.TEXT) {
            Stream.of(
                            field.variable().missingValues(),
                            attributes.list("_FillValue"),
                            attributes.list("missing_value"))
                    .flatMap(List::stream)
                    .filter(String.class::isInstance)
                    .forEach(text -> missing.add((String) text));
        }
        DoubleStream.of(field.missingFloats()).mapToObj(Double::toString).forEach(missing::add);
        LongStream.of(field.missingIntegers()).mapToObj(this::text).forEach(missing::add);
        if (nullable && type.kind() == ElementType.Kind.FLOAT) {
            missing.add("NaN");
        }
        if (nullable && time && type.equals(new ElementType(ElementType.Kind.INT, Long.BYTES))) {
            missing.add(text(Long.MIN_VALUE));
        }
        return List.copyOf(missing);
    }

    /**
     * By the CF conventions, a bounds variable inherits the units and calendar of its coordinate.
     */
    private String timeAttribute(String name) {
        return Stream.concat(
                        Stream.of(attributes),
                        dataset.variables().stream()
                                .map(Variable::attributes)
                                .filter(
                                        other ->
                                                other.text("bounds").equals(field.name())
                                                        || other.text("climatology")
                                                                .equals(field.name())))
                .map(stating -> stating.text(name))
                .filter(value -> !value.isEmpty())
                .findFirst()
                .orElse("");
    }

    private String text(long integer) {
        return type.kind() == ElementType.Kind.UINT
                ? Long.toUnsignedString(integer)
                : Long.toString(integer);
    }
}
