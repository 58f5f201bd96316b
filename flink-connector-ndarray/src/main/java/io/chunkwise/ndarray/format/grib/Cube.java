package io.chunkwise.ndarray.format.grib;

import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Variable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Arranges a file's fields as a dataset that follows the CF conventions. */
final class Cube {

    private static final ElementType FLOAT32 = new ElementType(ElementType.Kind.FLOAT, Float.BYTES);

    private static final Map<String, String> CELL_METHODS =
            Map.of(
                    "avg", "time: mean",
                    "accum", "time: sum",
                    "max", "time: maximum",
                    "min", "time: minimum");

    private final InputFile file;

    /** The file's grids: those that can be read come first, ordered by falling number of fields. */
    private final List<HorizontalGrid> grids;

    private final VariableNames names;
    private final Map<String, List<GribField>> readableVariables = new LinkedHashMap<>();
    private final FieldAxes axes;

    private Cube(InputFile file, List<GribField> fields) {
        this.file = file;
        this.grids =
                VariableNames.grouped(fields, GribField::grid).values().stream()
                        .sorted(
                                Comparator.comparing(
                                                (List<GribField> same) ->
                                                        same.get(0)
                                                                .grid()
                                                                .unsupported()
                                                                .isPresent())
                                        .thenComparing(same -> -same.size()))
                        .map(same -> same.get(0).grid())
                        .toList();
        this.names = new VariableNames(fields, grids);
        readableVariables.putAll(names.variables());
        readableVariables.values().removeIf(own -> unsupported(own).isPresent());
        this.axes = new FieldAxes(readableVariables.values());
    }

    /**
     * @param group a type of level, or empty for all fields
     */
    static Dataset dataset(InputFile file, List<GribField> all, String group) throws IOException {
        Map<String, List<GribField>> byType =
                VariableNames.grouped(all, field -> field.product().level().type());
        List<GribField> fields = group.isEmpty() ? all : byType.get(group);
        if (fields == null) {
            throw new IOException(
                    file.path()
                            + ": there is no group '"
                            + group
                            + "'. Its types of level are "
                            + byType.keySet());
        }
        String editions =
                fields.stream()
                        .map(field -> field.product().parameter().edition())
                        .distinct()
                        .sorted()
                        .map(String::valueOf)
                        .collect(Collectors.joining(" and "));
        Cube cube = new Cube(file, fields);
        List<Coordinate> coordinates = cube.coordinates();
        List<Variable> variables = new ArrayList<>();
        coordinates.forEach(coordinate -> variables.add(coordinate.variable(file.path())));
        variables.addAll(cube.dataVariables());
        return new Dataset(
                file.path(),
                "",
                "GRIB " + editions,
                Attributes.NONE
                        .with("Conventions", "CF-1.7")
                        .with("GRIB_centre", (long) fields.get(0).product().centre())
                        .with("coordinates", namesOf(coordinates)),
                variables,
                group.isEmpty() ? List.copyOf(byType.keySet()) : List.of(),
                /* groupsAreViews= */ true);
    }

    private List<Coordinate> coordinates() {
        List<Coordinate> coordinates = axes.coordinates();
        Set<HorizontalGrid> used =
                readableVariables.values().stream()
                        .map(fields -> fields.get(0).grid())
                        .collect(Collectors.toSet());
        grids.stream()
                .filter(used::contains)
                .forEach(grid -> coordinates.addAll(coordinatesOf(grid)));
        return coordinates;
    }

    private List<Coordinate> coordinatesOf(HorizontalGrid grid) {
        List<Coordinate> own = new ArrayList<>(grid.coordinates());
        if (hasGridMapping(grid)) {
            own.add(new Coordinate("crs", List.of(), Coordinate.INT64, grid.mapping(), index -> 0));
        }
        return own.stream().map(coordinate -> coordinate.onGrid(grid, suffix(grid))).toList();
    }

    private List<Variable> dataVariables() {
        List<Variable> variables = new ArrayList<>();
        names.variables()
                .forEach(
                        (name, fields) ->
                                variables.add(
                                        unsupported(fields)
                                                .map(
                                                        what ->
                                                                refused(
                                                                        name,
                                                                        Attributes.NONE,
                                                                        "has "
                                                                                + what
                                                                                + ", which is not supported"))
                                                .orElseGet(() -> variable(name, fields))));
        // An ambiguous name gets a placeholder that refuses to be read. Without it, a collection
        // would give a column of NULLs for the name.
        names.ambiguous()
                .forEach(
                        (name, advice) ->
                                variables.add(
                                        refused(
                                                name,
                                                Attributes.NONE.with(Variable.AMBIGUOUS, advice),
                                                "is ambiguous. " + advice)));
        return variables;
    }

    private Variable variable(String name, List<GribField> fields) {
        HorizontalGrid grid = fields.get(0).grid();
        List<FieldAxis<?>> own = axes.of(fields);
        List<FieldAxis<?>> leading = own.stream().filter(axis -> !axis.scalar()).toList();
        List<Dimension> dimensions = new ArrayList<>();
        leading.forEach(axis -> dimensions.addAll(axis.dimensions()));
        dimensions.addAll(Coordinate.withSuffix(grid.dimensions(), suffix(grid)));

        List<String> coordinates = new ArrayList<>();
        own.forEach(axis -> coordinates.add(axis.name()));
        coordinates.addAll(
                List.of("valid_time", "latitude" + suffix(grid), "longitude" + suffix(grid)));
        dimensions.forEach(dimension -> coordinates.remove(dimension.name()));
        Attributes attributes =
                attributes(fields).with("coordinates", String.join(" ", coordinates));

        List<String> aliases = names.aliases(name);
        if (!aliases.isEmpty()) {
            attributes = attributes.with("GRIB_aliases", aliases);
        }

        ElementType type =
                fields.stream().anyMatch(field -> field.data().isDoublePrecision())
                        ? Coordinate.FLOAT64
                        : FLOAT32;
        return new Variable(
                name,
                List.copyOf(dimensions),
                type,
                hasGridMapping(grid)
                        ? attributes.with("grid_mapping", "crs" + suffix(grid))
                        : attributes,
                List.of(),
                new FieldChunks(file, name, type, dimensions, leading, fields));
    }

    private static Attributes attributes(List<GribField> fields) {
        Product product = fields.get(0).product();
        Parameter parameter = product.parameter();
        String statistic = product.period().statistic();
        boolean probability = product.qualifier().contains("_prob");
        Map<String, Object> values = new LinkedHashMap<>();
        values.put("long_name", parameter.longName());
        values.put("standard_name", product.qualifier().isEmpty() ? parameter.standardName() : "");
        values.put("units", probability ? "%" : parameter.units());
        values.put("cell_methods", CELL_METHODS.getOrDefault(statistic, ""));
        values.put("GRIB_parameter", parameter.numbers().replace('_', '.'));
        values.put("GRIB_stepType", product.period().stepType());
        values.put("GRIB_typeOfLevel", product.level().type());
        if (FieldAxes.hasNamedLevel(fields)) {
            values.put("GRIB_level", product.level().value());
        }
        if (!statistic.isEmpty()) {
            values.put("GRIB_stepRange", stepRanges(fields));
        }
        values.values().removeIf(""::equals);
        return new Attributes(values);
    }

    /** The periods of a statistic in hours, such as "0-6 6-12". */
    private static String stepRanges(List<GribField> fields) {
        return fields.stream()
                .map(field -> field.product().period())
                .sorted(Comparator.comparingLong(Period::end))
                .map(period -> hours(period.start()) + "-" + hours(period.end()))
                .distinct()
                .collect(Collectors.joining(" "));
    }

    private static String hours(long seconds) {
        return seconds % Period.SECONDS_PER_HOUR == 0
                ? Long.toString(seconds / Period.SECONDS_PER_HOUR)
                : Double.toString((double) seconds / Period.SECONDS_PER_HOUR);
    }

    private Variable refused(String name, Attributes attributes, String problem) {
        return new Variable(
                name,
                List.of(),
                ElementType.OPAQUE,
                attributes,
                List.of(),
                ChunkGrid.refused(0, file.path() + ": '" + name + "' " + problem));
    }

    /** The first grid has the plain names, and the next {@code latitude_2} and so on. */
    private String suffix(HorizontalGrid grid) {
        int number = grids.indexOf(grid) + 1;
        return number == 1 ? "" : "_" + number;
    }

    private static boolean hasGridMapping(HorizontalGrid grid) {
        return !grid.mapping().values().isEmpty();
    }

    private static Optional<String> unsupported(List<GribField> fields) {
        return fields.stream().flatMap(field -> field.unsupported().stream()).findFirst();
    }

    private static String namesOf(List<Coordinate> coordinates) {
        return coordinates.stream().map(Coordinate::name).collect(Collectors.joining(" "));
    }
}
