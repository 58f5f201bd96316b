package io.chunkwise.ndarray.schema;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.Fields;
import io.chunkwise.ndarray.cf.TimePart;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.RowType;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Derives a table's columns from a dataset. */
@Internal
public final class SchemaInference {

    private final Dataset dataset;
    private final List<Field> fields;
    private final ColumnNames names;

    public SchemaInference(Dataset dataset) {
        this.dataset = RepeatedDimensions.rename(dataset);
        this.fields = Fields.of(this.dataset);
        this.names = new ColumnNames(this.dataset, fields);
    }

    /**
     * The distinct sets of dimensions that variables have. The first is the main grid: that of the
     * largest data variable, where a matrix such as a covariance ranks after other data variables.
     */
    public List<List<Dimension>> grids() {
        Map<Set<Dimension>, List<Dimension>> grids = new LinkedHashMap<>();
        usable().sorted(
                        Comparator.comparing(
                                        (Field field) ->
                                                field.role() != Field.Role.DATA
                                                        || field.dimensions().isEmpty())
                                .thenComparing(
                                        field ->
                                                RepeatedDimensions.includeRepeat(
                                                        field.dimensions()))
                                .thenComparing(field -> -Box.whole(field.dimensions()).size())
                                .thenComparing(field -> -field.dimensions().size()))
                .forEach(
                        field ->
                                grids.putIfAbsent(
                                        Set.copyOf(field.dimensions()), field.dimensions()));
        if (grids.isEmpty()) {
            String hint =
                    fields.stream()
                            .flatMap(field -> field.refusal(dataset.path()).stream())
                            .map(reason -> " " + reason + ".")
                            .findFirst()
                            .orElse(
                                    dataset.groups().isEmpty()
                                            ? ""
                                            : " Choose one of its groups: "
                                                    + dataset.groups()
                                                    + ".");
            throw new ValidationException(
                    dataset.path() + ": it holds no array that can be read." + hint);
        }
        return List.copyOf(grids.values());
    }

    /**
     * The dimension names of each grid that is worth a table: the main grid, and every other grid
     * that has a variable which is not a coordinate.
     */
    List<List<String>> tables() {
        if (usable().findAny().isEmpty()) {
            return List.of();
        }
        List<List<Dimension>> grids = grids();
        return grids.stream()
                .filter(
                        grid ->
                                grid.equals(grids.get(0))
                                        || usable().anyMatch(
                                                        field ->
                                                                !field.isCoordinate()
                                                                        && Set.copyOf(
                                                                                        field
                                                                                                .dimensions())
                                                                                .equals(
                                                                                        Set.copyOf(
                                                                                                grid))))
                .map(grid -> grid.stream().map(Dimension::name).toList())
                .toList();
    }

    /**
     * The dimensions, then the coordinates and the other variables that fit them.
     *
     * @param requested the names of the dimensions, or empty for the first of {@link #grids}
     */
    public RowType columns(List<String> requested) {
        List<Dimension> grid =
                requested.isEmpty()
                        ? grids().get(0)
                        : requested.stream().map(name -> names.dimension(name, List.of())).toList();
        Set<String> columns = new LinkedHashSet<>();
        grid.stream()
                .map(Dimension::name)
                .filter(
                        name ->
                                grid.containsAll(names.origin(name).dimensions())
                                        || names.origin(name) instanceof Origin.Index)
                .forEach(columns::add);
        usable().filter(field -> grid.containsAll(field.dimensions()))
                .sorted(Comparator.comparing(field -> !field.isCoordinate()))
                .forEach(field -> columns.add(field.name()));
        return rowType(columns.stream());
    }

    /** The columns such as {@code time.month} that the times among these columns offer. */
    public RowType timeParts(RowType columns) {
        return rowType(
                columns.getFieldNames().stream()
                        .filter(name -> names.origin(name).kind() == ValueKind.TIME)
                        .flatMap(
                                name ->
                                        Stream.of(TimePart.values())
                                                .map(part -> part.columnName(name)))
                        .filter(name -> !columns.getFieldNames().contains(name)));
    }

    private RowType rowType(Stream<String> columns) {
        return new RowType(
                false,
                columns.map(
                                name ->
                                        new RowType.RowField(
                                                name,
                                                ColumnTypes.inferred(names.origin(name))
                                                        .getLogicalType()))
                        .toList());
    }

    private Stream<Field> usable() {
        return fields.stream().filter(field -> !field.variable().type().equals(ElementType.OPAQUE));
    }
}
