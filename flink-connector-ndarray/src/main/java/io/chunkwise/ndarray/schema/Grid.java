package io.chunkwise.ndarray.schema;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.Fields;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * A table bound to a dataset. The declared columns fix the dimensions, so a projection never
 * changes the number of rows.
 *
 * @param dimensions the table has a row for each cell of these dimensions, in C order within a
 *     block
 */
@Internal
public record Grid(Dataset dataset, List<Dimension> dimensions, List<Column> columns) {

    /**
     * @param requested the grid's dimensions, or empty for those that the columns have
     * @param labels the values of the columns that come from the path, by name
     * @param lenient whether a column that the dataset lacks is NULL, rather than an error
     * @throws ValidationException if the columns do not fit the dataset or each other
     */
    static Grid bind(
            Dataset dataset,
            RowType declared,
            List<String> requested,
            Map<String, String> labels,
            boolean lenient) {
        List<Field> fields = Fields.of(dataset);
        ColumnNames names = new ColumnNames(dataset, fields);
        List<Origin> origins = new ArrayList<>();
        for (RowType.RowField field : declared.getFields()) {
            String label = labels.get(field.getName());
            if (label != null) {
                origins.add(Origin.Constant.label(label, field.getType()));
            } else if (lenient) {
                origins.add(
                        Objects.requireNonNullElse(
                                names.find(field.getName()), Origin.Constant.ABSENT));
            } else {
                origins.add(names.origin(field.getName()));
            }
        }
        List<Dimension> ofVariables =
                origins.stream()
                        .filter(Origin.Stored.class::isInstance)
                        .flatMap(origin -> origin.dimensions().stream())
                        .toList();
        List<Column> columns = new ArrayList<>();
        for (RowType.RowField field : declared.getFields()) {
            Origin origin = origins.get(columns.size());
            if (origin instanceof Origin.Index index) {
                origin = new Origin.Index(names.dimension(index.dimension().name(), ofVariables));
            }
            Column column = new Column(field.getName(), field.getType(), origin);
            if (origin instanceof Origin.Stored stored
                    && stored.part() == null
                    && stored.kind() == ValueKind.TIME
                    && column.valueType().is(LogicalTypeFamily.NUMERIC)) {
                column =
                        new Column(
                                field.getName(),
                                field.getType(),
                                new Origin.Stored(stored.field().asNumbers(), null));
            }
            ColumnTypes.check(column, dataset.path());
            columns.add(column);
        }
        List<Dimension> dimensions =
                requested.isEmpty()
                        ? implied(dataset, fields, columns)
                        : requested.stream()
                                .map(name -> names.dimension(name, ofVariables))
                                .distinct()
                                .toList();
        Grid grid = new Grid(dataset, dimensions, columns);
        grid.checkDimensions();
        return grid;
    }

    /** The columns' dimensions, in the order of the variable that has the most of them. */
    private static List<Dimension> implied(
            Dataset dataset, List<Field> fields, List<Column> columns) {
        List<Column> data =
                columns.stream().filter(column -> !column.origin().isCoordinate()).toList();
        List<String> ofData =
                data.stream()
                        .flatMap(column -> column.dimensions().stream())
                        .map(Dimension::name)
                        .toList();
        if (!data.isEmpty()
                && fields.stream()
                        .noneMatch(
                                field ->
                                        field.dimensions().stream()
                                                .map(Dimension::name)
                                                .toList()
                                                .containsAll(ofData))) {
            String listed = data.stream().map(Grid::describe).collect(Collectors.joining(", "));
            throw new ValidationException(
                    dataset.path()
                            + ": no variable has all the dimensions of "
                            + listed
                            + ", so their rows would be a cross product. Declare them in separate tables, or ask for it with the option 'dimensions'.");
        }
        return columns.stream()
                .sorted(Comparator.comparing((Column column) -> -column.dimensions().size()))
                .flatMap(column -> column.dimensions().stream())
                .distinct()
                .toList();
    }

    private void checkDimensions() {
        if (dimensions.stream().map(Dimension::name).distinct().count() < dimensions.size()) {
            throw invalid("the columns disagree on the length of a dimension: " + dimensions);
        }
        for (Column column : columns) {
            if (!dimensions.containsAll(column.dimensions())) {
                throw invalid(
                        "the column "
                                + describe(column)
                                + " does not fit the dimensions "
                                + dimensions);
            }
        }
        if (Box.whole(dimensions).size() > Limits.MAX_CELLS) {
            throw invalid("the grid " + dimensions + " has more than the limit of 2^60 cells");
        }
    }

    public Column column(String name) {
        return requireNonNull(find(name), name);
    }

    public @Nullable Column find(String name) {
        return columns.stream()
                .filter(column -> column.name().equals(name))
                .findFirst()
                .orElse(null);
    }

    /** This grid with the metadata columns of these keys as well. */
    public Grid withMetadata(List<String> keys) {
        return new Grid(
                dataset,
                dimensions,
                Stream.concat(
                                columns.stream(),
                                keys.stream().map(key -> MetadataColumns.bind(key, dataset)))
                        .toList());
    }

    public ValidationException invalid(String problem) {
        return new ValidationException(dataset.path() + ": " + problem + ".");
    }

    private static String describe(Column column) {
        return column.name()
                + column.dimensions().stream()
                        .map(Dimension::name)
                        .collect(Collectors.joining(", ", "(", ")"));
    }
}
