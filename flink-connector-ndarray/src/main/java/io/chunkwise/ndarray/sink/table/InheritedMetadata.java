package io.chunkwise.ndarray.sink.table;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.crs.Georeference;
import io.chunkwise.ndarray.crs.GridMapping;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.ndarray.rechunk.VariableCells;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;
import io.chunkwise.ndarray.sink.zarr.SourceMetadata;
import io.chunkwise.ndarray.sink.zarr.ValueEncoding;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

import static java.util.stream.Collectors.joining;

/** Collects the {@link SourceMetadata} of a query's columns from their datasets. */
final class InheritedMetadata {

    /**
     * Attributes that are not copied. They describe how the source stores its values, or name
     * variables that are not written.
     */
    private static final Set<String> SOURCE_ONLY_ATTRIBUTES =
            Set.of(
                    "_Encoding",
                    "nodata",
                    "coordinates",
                    "sample_dimension",
                    "instance_dimension",
                    "compress",
                    Dataset.CRS,
                    GridMapping.REFERENCE,
                    GridMapping.ZARR_ATTRIBUTE);

    private static final Set<String> STORED_NUMBER_ATTRIBUTES =
            Set.of("valid_range", "valid_min", "valid_max");
    private static final Set<String> STORED_TIME_ATTRIBUTES =
            Set.of("units", "calendar", "actual_range");
    private static final Set<String> VARIABLE_REFERENCES =
            Set.of("bounds", "climatology", "ancillary_variables");

    private final Map<String, ColumnLineage> columns;
    private final Map<String, ColumnLineage.Source> unchanged = new LinkedHashMap<>();
    private final IdentityHashMap<Dataset, Dataset> withCrsMetadata = new IdentityHashMap<>();

    /**
     * @param columns by the names that the sink gives them
     */
    InheritedMetadata(Map<String, ColumnLineage> columns) {
        this.columns = columns;
        columns.forEach(
                (name, column) ->
                        Optional.ofNullable(column.unchanged())
                                .ifPresent(source -> unchanged.put(name, source)));
    }

    /**
     * @param narrow whether a DOUBLE column may be stored as narrowly as its source
     * @param timesAsText whether a STRING column may be stored as a time
     */
    SourceMetadata collect(boolean narrow, boolean timesAsText, boolean allowsBlocks)
            throws IOException {
        Map<String, SourceMetadata.Column> described = new LinkedHashMap<>();
        for (Map.Entry<String, ColumnLineage.Source> column : unchanged.entrySet()) {
            ColumnLineage.Source source = column.getValue();
            Field field = source.field().orElse(null);
            if (field != null) {
                boolean time =
                        field.kind() == ValueKind.TIME
                                && (timesAsText || field.calendar().isGregorian());
                described.put(
                        column.getKey(),
                        new SourceMetadata.Column(
                                attributes(source, field),
                                time ? calendar(field) : "",
                                descends(field),
                                narrow && source.single() && fitsFloat32(field)));
            }
        }
        Map<String, Object> global =
                unchanged.values().stream()
                        .findFirst()
                        .map(source -> portable(source.grid().dataset().attributes()))
                        .orElseGet(TreeMap::new);
        return new SourceMetadata(
                global, described, mapping(), CoordinateColumns.of(columns), allowsBlocks);
    }

    private Map<String, Object> attributes(ColumnLineage.Source source, Field field) {
        Attributes all =
                dataset(source).variable(field.name()).orElse(field.variable()).attributes();
        Map<String, Object> kept = portable(all);
        if (field.isPacked() || field.kind() == ValueKind.TIME || all.get("_Unsigned") != null) {
            kept.keySet().removeAll(STORED_NUMBER_ATTRIBUTES);
        }
        if (field.kind() == ValueKind.TIME) {
            kept.keySet().removeAll(STORED_TIME_ATTRIBUTES);
        }
        kept.keySet()
                .removeIf(
                        name ->
                                VARIABLE_REFERENCES.contains(name)
                                        && !columns.keySet()
                                                .containsAll(
                                                        List.of(
                                                                all.text(name)
                                                                        .strip()
                                                                        .split("\\s+"))));
        String coordinates =
                all.coordinates().stream().filter(unchanged::containsKey).collect(joining(" "));
        if (!coordinates.isEmpty()) {
            kept.put("coordinates", coordinates);
        }
        return kept;
    }

    /**
     * Finds a grid mapping whose two axes are columns of the query. The mapping goes with those
     * coordinates, so it also applies to computed columns.
     */
    private SourceMetadata.@Nullable Mapping mapping() {
        for (ColumnLineage.Source source : unchanged.values()) {
            Dataset dataset = dataset(source);
            for (Variable variable : dataset.variables()) {
                Variable mapping =
                        dataset.variable(GridMapping.nameIn(variable.attributes())).orElse(null);
                int rank = variable.dimensions().size();
                List<String> axes =
                        mapping == null || rank < 2
                                ? List.of()
                                : variable.dimensions().subList(rank - 2, rank).stream()
                                        .flatMap(
                                                dimension ->
                                                        columnAlong(dimension, source.grid())
                                                                .stream())
                                        .toList();
                if (mapping != null && axes.size() == 2 && ArraySpec.isValidName(mapping.name())) {
                    Map<String, Object> references =
                            new TreeMap<>(Map.of(GridMapping.REFERENCE, mapping.name()));
                    Optional.ofNullable(variable.attributes().get(GridMapping.ZARR_ATTRIBUTE))
                            .ifPresent(crs -> references.put(GridMapping.ZARR_ATTRIBUTE, crs));
                    String stated = dataset.attributes().text(Dataset.CRS);
                    return new SourceMetadata.Mapping(
                            mapping.name(),
                            portable(mapping.attributes()),
                            axes,
                            references,
                            stated.isEmpty() ? Map.of() : Map.of(Dataset.CRS, stated));
                }
            }
        }
        return null;
    }

    private Optional<String> columnAlong(Dimension dimension, Grid grid) {
        return unchanged.entrySet().stream()
                .filter(
                        column ->
                                column.getValue()
                                                .grid()
                                                .dataset()
                                                .path()
                                                .equals(grid.dataset().path())
                                        && column.getValue()
                                                .field()
                                                .filter(field -> isCoordinateOf(field, dimension))
                                                .isPresent())
                .map(Map.Entry::getKey)
                .findFirst();
    }

    private static boolean isCoordinateOf(Field field, Dimension dimension) {
        return field.name().equals(dimension.name())
                || (field.dimensions().equals(List.of(dimension))
                        && GridMapping.isAxis(field.variable().attributes()));
    }

    private Dataset dataset(ColumnLineage.Source source) {
        return withCrsMetadata.computeIfAbsent(
                source.grid().dataset(), Georeference::withCrsMetadata);
    }

    private static Map<String, Object> portable(Attributes attributes) {
        Map<String, Object> kept = ArraySpec.widened(attributes.values());
        kept.keySet()
                .removeIf(
                        name ->
                                SOURCE_ONLY_ATTRIBUTES.contains(name)
                                        || ValueEncoding.ATTRIBUTES.contains(name)
                                        || name.matches("(?i)_nczarr.*"));
        return kept;
    }

    /** The name of a time's calendar, in the variable's own spelling if the variable states one. */
    private static String calendar(Field field) {
        String stated = field.variable().attributes().text("calendar");
        return !stated.isEmpty()
                ? stated
                : switch (field.calendar()) {
                    case STANDARD, PROLEPTIC_GREGORIAN, JULIAN, ALL_LEAP ->
                            field.calendar().name().toLowerCase(Locale.ROOT);
                    case NO_LEAP -> "noleap";
                    case DAYS_360 -> "360_day";
                };
    }

    private static boolean fitsFloat32(Field field) {
        ElementType type = field.type();
        return type.isNumber()
                && !field.isPacked()
                && type.width()
                        <= (type.kind() == ElementType.Kind.FLOAT ? Float.BYTES : Short.BYTES);
    }

    /**
     * Whether a coordinate's values fall. The second value is compared too, because longitudes that
     * wrap around start above their end but rise.
     */
    private static boolean descends(Field field) throws IOException {
        if (field.role() != Field.Role.DIMENSION_COORDINATE
                || field.kind() == ValueKind.TEXT
                || field.dimensions().get(0).length() < 2
                || field.variable().chunks().refusal().isPresent()) {
            return false;
        }
        double second = numberAt(field, 1);
        return numberAt(field, 0) > second
                && second >= numberAt(field, field.dimensions().get(0).length() - 1);
    }

    private static double numberAt(Field field, long index) throws IOException {
        Values values = new Values(1);
        new VariableCells(new Storage(), field.variable())
                .read(
                        new Box(List.of(IndexRanges.of(index, index + 1))),
                        patch ->
                                field.read(
                                        patch.variables().get(0),
                                        patch.variables().get(0).offset(),
                                        0,
                                        1,
                                        values));
        return values.nulls[0]
                ? Double.NaN
                : field.kind() == ValueKind.FLOAT ? values.doubles[0] : (double) values.longs[0];
    }
}
