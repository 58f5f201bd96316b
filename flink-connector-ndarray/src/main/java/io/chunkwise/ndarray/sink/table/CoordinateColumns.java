package io.chunkwise.ndarray.sink.table;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.schema.MetadataColumns;
import io.chunkwise.ndarray.schema.Origin;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static java.util.Objects.requireNonNull;

/**
 * Picks the columns of a query that are the dimensions of its grid: the keys of its GROUP BY, and
 * the columns that depend only on the coordinates along one dimension.
 */
final class CoordinateColumns {

    private CoordinateColumns() {}

    /** In the order that their dimensions have in the source. */
    static List<String> of(Map<String, ColumnLineage> columns) {
        Map<String, ColumnLineage> candidates = new LinkedHashMap<>(columns);
        boolean hasTimeAxis =
                columns.values().stream()
                        .anyMatch(
                                column ->
                                        isAxis(column)
                                                && requireNonNull(column.unchanged())
                                                                .column()
                                                                .origin()
                                                                .kind()
                                                        == ValueKind.TIME);
        candidates
                .values()
                .removeIf(
                        column ->
                                !column.grouped()
                                        && !dimension(column).isPresent()
                                        && !tellsDatasetsApart(column, hasTimeAxis));
        // Beside time, a column such as time.month says nothing new.
        Map<String, String> axes = new HashMap<>();
        candidates.forEach(
                (name, column) ->
                        dimension(column)
                                .filter(dimension -> isAxis(column))
                                .ifPresent(dimension -> axes.putIfAbsent(dimension, name)));
        candidates
                .entrySet()
                .removeIf(
                        column ->
                                !dimension(column.getValue())
                                        .map(axes::get)
                                        .orElse(column.getKey())
                                        .equals(column.getKey()));
        return candidates.entrySet().stream()
                .sorted(Comparator.comparingInt(column -> rank(column.getValue())))
                .map(Map.Entry::getKey)
                .toList();
    }

    /**
     * The one dimension along which a column varies, if the column depends on nothing but
     * coordinates.
     */
    private static Optional<String> dimension(ColumnLineage column) {
        List<String> dimensions =
                column.uses().stream()
                        .flatMap(source -> source.column().dimensions().stream())
                        .map(Dimension::name)
                        .distinct()
                        .toList();
        return !column.opaque()
                        && dimensions.size() == 1
                        && column.uses().stream()
                                .allMatch(source -> source.column().origin().isCoordinate())
                ? Optional.of(dimensions.get(0))
                : Optional.empty();
    }

    /** Whether a column is a dimension's own coordinate, or its index. */
    private static boolean isAxis(ColumnLineage column) {
        ColumnLineage.Source source = column.unchanged();
        return source != null
                && (source.column().origin() instanceof Origin.Index
                        || source.field()
                                .filter(field -> field.role() == Field.Role.DIMENSION_COORDINATE)
                                .isPresent());
    }

    /**
     * Whether a column tells apart the datasets of a collection that has no time axis: a scalar
     * time, or a part of the path that the pattern captures.
     */
    private static boolean tellsDatasetsApart(ColumnLineage column, boolean hasTimeAxis) {
        ColumnLineage.Source source = column.unchanged();
        if (source == null
                || source.single()
                || hasTimeAxis
                || !source.column().dimensions().isEmpty()) {
            return false;
        }
        Origin origin = source.column().origin();
        return origin instanceof Origin.Constant
                ? !source.column().name().equals(MetadataColumns.FILE_PATH)
                : origin.isCoordinate() && origin.kind() == ValueKind.TIME;
    }

    private static int rank(ColumnLineage column) {
        return dimension(column)
                .map(
                        name ->
                                column.uses().get(0).grid().dimensions().stream()
                                        .map(Dimension::name)
                                        .toList()
                                        .indexOf(name))
                .orElse(-1);
    }
}
