package io.chunkwise.ndarray.sink.table;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.Origin;
import io.chunkwise.ndarray.schema.Survey;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Optional;

import static java.util.Objects.requireNonNull;

/**
 * Where a column of a query comes from.
 *
 * @param unchanged the array table's column whose values it holds, if it holds nothing else
 * @param uses the array tables' columns that it is computed from
 * @param opaque whether it also depends on other tables, or on other rows
 * @param grouped whether it is a key of GROUP BY, or is computed from such keys
 */
@Internal
public record ColumnLineage(
        @Nullable Source unchanged, List<Source> uses, boolean opaque, boolean grouped) {

    public static final ColumnLineage UNKNOWN =
            new ColumnLineage(null, List.of(), /* opaque= */ true, /* grouped= */ false);

    /**
     * A column of an array table.
     *
     * @param grid the first of the table's datasets that has the column
     * @param single whether the table has no other dataset
     */
    public record Source(Grid grid, Column column, boolean single) {

        /** The variable, unless the values are indexes, labels or parts of times. */
        Optional<Field> field() {
            return column.origin() instanceof Origin.Stored stored && stored.part() == null
                    ? Optional.of(stored.field())
                    : Optional.empty();
        }
    }

    /** A column of an array table's scan. */
    public static ColumnLineage of(Survey table, String name) {
        for (Grid grid : table.grids()) {
            Column column = grid.find(name);
            if (column != null && !column.origin().isAbsent()) {
                Source source = new Source(grid, column, table.single());
                return new ColumnLineage(
                        source, List.of(source), /* opaque= */ false, /* grouped= */ false);
            }
        }
        return UNKNOWN;
    }

    /** A function of other columns of the same row. */
    public static ColumnLineage computedFrom(List<ColumnLineage> operands) {
        return new ColumnLineage(
                null,
                operands.stream().flatMap(operand -> operand.uses.stream()).toList(),
                operands.stream().anyMatch(ColumnLineage::opaque),
                !operands.isEmpty() && operands.stream().allMatch(ColumnLineage::grouped));
    }

    /** A column of a UNION, which is unchanged if its parts mean the same. */
    public static ColumnLineage oneOf(List<ColumnLineage> parts) {
        boolean alike =
                parts.stream().allMatch(part -> part.unchanged != null)
                        && parts.stream()
                                        .map(part -> meaning(requireNonNull(part.unchanged)))
                                        .distinct()
                                        .count()
                                == 1;
        return alike ? parts.get(0) : computedFrom(parts);
    }

    public ColumnLineage asGroupKey() {
        return new ColumnLineage(unchanged, uses, opaque, /* grouped= */ true);
    }

    private static List<Object> meaning(Source source) {
        return List.of(
                source.column().name(),
                source.field()
                        .map(
                                field ->
                                        field.kind() == ValueKind.TIME
                                                ? field.calendar().name()
                                                : field.variable().attributes().text("units"))
                        .orElse(""));
    }
}
