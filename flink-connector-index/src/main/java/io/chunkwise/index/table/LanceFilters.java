package io.chunkwise.index.table;

import io.chunkwise.core.filter.Filter;
import io.chunkwise.core.filter.FilterTranslator;
import io.chunkwise.core.filter.Order;
import io.chunkwise.index.row.ArrowTypes;

import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.utils.EncodingUtils;

import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Writes Flink's filters in Lance's SQL, where Lance keeps at least the rows that Flink would. */
final class LanceFilters {

    private static final Map<Set<Order>, String> OPERATORS =
            Map.of(
                    Set.of(Order.EQUAL), "=",
                    Set.of(Order.BELOW, Order.ABOVE), "<>",
                    Set.of(Order.BELOW), "<",
                    Set.of(Order.BELOW, Order.EQUAL), "<=",
                    Set.of(Order.ABOVE), ">",
                    Set.of(Order.ABOVE, Order.EQUAL), ">=");

    private final Map<String, ArrowType> types = new HashMap<>();

    LanceFilters(Schema schema) {
        for (Field field : schema.getFields()) {
            if (ArrowTypes.extensionOf(field) == null) {
                types.put(field.getName(), field.getType());
            }
        }
    }

    /** The filter in Lance's SQL, or null if it is left to Flink. */
    @Nullable String translate(ResolvedExpression filter) {
        return FilterTranslator.translate(filter)
                .<String>convert(
                        this::write, parts -> join(parts, " AND "), parts -> join(parts, " OR "));
    }

    /**
     * Joins the parts as a balanced tree, since Lance recurses over a chain, and an IN list may be
     * long.
     */
    private static String join(List<String> parts, String operator) {
        if (parts.size() == 1) {
            return parts.get(0);
        }
        int half = parts.size() / 2;
        return "("
                + join(parts.subList(0, half), operator)
                + operator
                + join(parts.subList(half, parts.size()), operator)
                + ")";
    }

    private @Nullable String write(Filter.ColumnTest test) {
        ArrowType type = types.get(test.column());
        if (type == null || type.isComplex()) {
            return null;
        }
        String column = EncodingUtils.escapeIdentifier(test.column());
        String text = null;
        if (test instanceof Filter.NullTest nullTest) {
            text = column + (nullTest.isNull() ? " IS NULL" : " IS NOT NULL");
        } else if (test instanceof Filter.Comparison comparison) {
            text = compare(column, type, comparison);
        }
        // Lance takes a filter in Java's modified UTF-8, and fails where that is not UTF-8.
        return text == null || text.chars().anyMatch(c -> c == 0 || Character.isSurrogate((char) c))
                ? null
                : text;
    }

    private static @Nullable String compare(
            String column, ArrowType type, Filter.Comparison comparison) {
        if (comparison.isCast() || comparison.types().get(0).is(LogicalTypeRoot.CHAR)) {
            return null;
        }
        String value = LanceLiterals.of(comparison.literal(), type, comparison.isOrdering());
        if (value == null) {
            return null;
        }
        List<String> alternatives = new ArrayList<>();
        alternatives.add(column + " " + OPERATORS.get(comparison.accepted()) + " " + value);
        if (comparison.acceptsNaN() && type instanceof ArrowType.FloatingPoint floats) {
            // Lance sorts a NaN with a sign bit below all numbers, and any other above them.
            double largest =
                    floats.getPrecision() == FloatingPointPrecision.DOUBLE
                            ? Double.MAX_VALUE
                            : Float.MAX_VALUE;
            if (!comparison.accepts(Order.BELOW)) {
                alternatives.add(column + " < " + -largest);
            }
            if (!comparison.accepts(Order.ABOVE)) {
                alternatives.add(column + " > " + largest);
            }
        }
        return join(alternatives, " OR ");
    }
}
