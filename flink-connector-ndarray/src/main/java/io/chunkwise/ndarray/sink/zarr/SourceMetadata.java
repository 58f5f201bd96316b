package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * What a new store takes over from the array tables that a query reads. It is plain data, so that a
 * compiled plan can hold it as JSON.
 *
 * @param attributes of the dataset
 * @param columns the metadata of the sink's columns that pass unchanged from a variable, by name
 * @param coordinateColumns the columns that label the query's rows, in the order of a grid's
 *     dimensions
 * @param allowsBlocks whether the tables let their scans run on blocks
 */
@Internal
public record SourceMetadata(
        Map<String, Object> attributes,
        Map<String, Column> columns,
        @Nullable Mapping mapping,
        List<String> coordinateColumns,
        boolean allowsBlocks)
        implements Serializable {

    public static final SourceMetadata NONE =
            new SourceMetadata(Map.of(), Map.of(), null, List.of(), /* allowsBlocks= */ false);

    private static final ObjectMapper JSON =
            JsonMapper.builder()
                    .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
                    .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
                    .build();

    /**
     * @param calendar the calendar of a time column, else empty
     * @param descending whether it is a coordinate whose values fall
     * @param float32 whether it is to be stored in 32 bits, although its column is a DOUBLE
     */
    public record Column(
            Map<String, Object> attributes, String calendar, boolean descending, boolean float32)
            implements Serializable {}

    /**
     * A grid mapping variable.
     *
     * @param axes the columns of the coordinates that it places
     * @param references the attributes by which a variable refers to it
     * @param datasetAttributes the dataset's attributes that state the same reference system
     */
    public record Mapping(
            String name,
            Map<String, Object> attributes,
            List<String> axes,
            Map<String, Object> references,
            Map<String, Object> datasetAttributes)
            implements Serializable {}

    public static SourceMetadata fromJson(String json) {
        try {
            return JSON.readValue(json, SourceMetadata.class);
        } catch (JsonProcessingException e) {
            throw new ValidationException(
                    "The sink's metadata cannot be read. Compile the statement again with COMPILE PLAN.",
                    e);
        }
    }

    public String toJson() {
        try {
            return JSON.writeValueAsString(this);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    public boolean descends(String column) {
        Column known = columns.get(column);
        return known != null && known.descending();
    }

    /** A new store with this metadata. Attributes that the table sets itself take precedence. */
    StoreSpec addTo(StoreSpec store, RowType rowType, Set<String> ownFills) {
        Mapping placed =
                mapping != null
                                && store.isGrid()
                                && store.dimensions().containsAll(mapping.axes())
                                && !rowType.getFieldNames().contains(mapping.name())
                        ? mapping
                        : null;
        BiFunction<ArraySpec, Map<String, Object>, ArraySpec> inherit =
                (array, references) ->
                        inherit(
                                array,
                                references,
                                rowType.getTypeAt(rowType.getFieldIndex(array.name())),
                                ownFills.contains(array.name()),
                                store.version());
        return new StoreSpec(
                store.version(),
                store.dimensions(),
                store.coordinates().stream().map(array -> inherit.apply(array, Map.of())).toList(),
                store.unlabelled(),
                store.variables().stream()
                        .map(
                                array ->
                                        inherit.apply(
                                                array,
                                                placed == null ? Map.of() : placed.references()))
                        .toList(),
                placed == null ? List.of() : List.of(mappingArray(placed, store.version())),
                merged(
                        attributes,
                        placed == null ? Map.of() : placed.datasetAttributes(),
                        store.attributes()));
    }

    private ArraySpec inherit(
            ArraySpec array,
            Map<String, Object> references,
            LogicalType type,
            boolean hasOwnFill,
            int version) {
        Column column =
                columns.getOrDefault(
                        array.name(),
                        new Column(Map.of(), "", /* descending= */ false, /* float32= */ false));
        ValueEncoding values = array.values();
        ElementType stored = array.type();
        // A time in a model's calendar is a STRING in SQL, and is stored as a time again.
        boolean timeAsText =
                array.isText()
                        && !column.calendar().isEmpty()
                        && !hasOwnFill
                        && Stream.of("units", "calendar")
                                .noneMatch(array.attributes()::containsKey);
        if (timeAsText) {
            stored = new ElementType(ElementType.Kind.INT, Long.BYTES);
            values =
                    new ValueEncoding(
                            array.fill() == null
                                    ? List.of()
                                    : List.of(Long.toString(Long.MIN_VALUE)),
                            "microseconds since 1970-01-01 00:00:00",
                            column.calendar(),
                            1,
                            0,
                            /* booleans= */ false,
                            values.nullArrays());
        } else if (!values.timeUnits().isEmpty() && !column.calendar().isEmpty()) {
            values =
                    new ValueEncoding(
                            values.missing(),
                            values.timeUnits(),
                            column.calendar(),
                            1,
                            0,
                            /* booleans= */ false,
                            values.nullArrays());
        } else if (column.float32() && type.is(LogicalTypeRoot.DOUBLE)) {
            stored = new ElementType(ElementType.Kind.FLOAT, Float.BYTES);
        }
        ArrayCoding coding =
                timeAsText
                        ? ArrayCoding.standard(
                                version,
                                array.coding().axes().size(),
                                array.length(),
                                values.missing().stream().findFirst().orElse("0"))
                        : array.coding();
        return new ArraySpec(
                array.name(),
                stored.kind(),
                stored.width(),
                array.length(),
                values,
                coding,
                merged(column.attributes(), references, array.attributes()));
    }

    /**
     * The grid mapping variable. Its one cell means nothing, so the cell is left missing and needs
     * no file.
     */
    private static ArraySpec mappingArray(Mapping mapping, int version) {
        return new ArraySpec(
                mapping.name(),
                ElementType.Kind.INT,
                Integer.BYTES,
                0,
                ValueEncoding.plain(List.of("0")),
                ArrayCoding.standard(version, 0, 0, "0"),
                mapping.attributes());
    }

    /** Merges three maps of attributes. Each overrides the maps before it. */
    private static Map<String, Object> merged(
            Map<String, Object> first, Map<String, Object> second, Map<String, Object> third) {
        Map<String, Object> all = new TreeMap<>(first);
        all.putAll(second);
        all.putAll(third);
        return all;
    }
}
