package io.chunkwise.core.filter;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.types.logical.LogicalType;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.AND;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.CAST;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.EQUALS;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.GREATER_THAN;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.GREATER_THAN_OR_EQUAL;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.IS_NOT_NULL;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.IS_NULL;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.LESS_THAN;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.LESS_THAN_OR_EQUAL;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.LIKE;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.NOT;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.NOT_EQUALS;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.OR;

/** Translates Flink's filters. What it does not understand becomes {@link Filter#always}. */
@Internal
public final class FilterTranslator {

    private static final Map<FunctionDefinition, Set<Order>> COMPARISONS =
            Map.of(
                    EQUALS, Set.of(Order.EQUAL),
                    NOT_EQUALS, Set.of(Order.BELOW, Order.ABOVE),
                    LESS_THAN, Set.of(Order.BELOW),
                    LESS_THAN_OR_EQUAL, Set.of(Order.BELOW, Order.EQUAL),
                    GREATER_THAN, Set.of(Order.ABOVE),
                    GREATER_THAN_OR_EQUAL, Set.of(Order.ABOVE, Order.EQUAL));

    private FilterTranslator() {}

    /** A filter that holds at least wherever the expression is TRUE. */
    public static Filter translate(ResolvedExpression expression) {
        return translate(expression, /* wanted= */ true);
    }

    /** A filter that holds at least wherever the expression has the wanted truth value. */
    private static Filter translate(ResolvedExpression expression, boolean wanted) {
        if (!(expression instanceof CallExpression call)) {
            return compare(
                    expression,
                    new ValueLiteralExpression(wanted),
                    Set.of(Order.EQUAL),
                    /* wanted= */ true);
        }
        FunctionDefinition function = call.getFunctionDefinition();
        List<ResolvedExpression> operands = call.getResolvedChildren();
        if (function.equals(NOT)) {
            return translate(operands.get(0), !wanted);
        }
        if (function.equals(AND) || function.equals(OR)) {
            List<Filter> parts =
                    (function.equals(OR) ? alternatives(call) : operands)
                            .stream().map(part -> translate(part, wanted)).toList();
            return function.equals(AND) == wanted ? new Filter.And(parts) : new Filter.Or(parts);
        }
        if (function.equals(IS_NULL) || function.equals(IS_NOT_NULL)) {
            return operands.get(0) instanceof FieldReferenceExpression column
                    ? new Filter.NullTest(column.getName(), function.equals(IS_NULL) == wanted)
                    : Filter.always();
        }
        if (function.equals(LIKE)) {
            return like(operands, wanted);
        }
        Set<Order> whenTrue = COMPARISONS.get(function);
        if (whenTrue == null) {
            return Filter.always();
        }
        if (operands.get(0) instanceof ValueLiteralExpression literal) {
            Set<Order> mirrored =
                    whenTrue.stream().map(FilterTranslator::mirror).collect(Collectors.toSet());
            return compare(operands.get(1), literal, mirrored, wanted);
        }
        return operands.get(1) instanceof ValueLiteralExpression literal
                ? compare(operands.get(0), literal, whenTrue, wanted)
                : Filter.always();
    }

    /**
     * Flattens nested ORs without recursion, because an IN list arrives as ORs nested as deep as it
     * is long.
     */
    private static List<ResolvedExpression> alternatives(CallExpression or) {
        List<ResolvedExpression> alternatives = new ArrayList<>();
        Deque<ResolvedExpression> pending = new ArrayDeque<>(List.of(or));
        while (!pending.isEmpty()) {
            ResolvedExpression next = pending.remove();
            if (next instanceof CallExpression call && call.getFunctionDefinition().equals(OR)) {
                pending.addAll(call.getResolvedChildren());
            } else {
                alternatives.add(next);
            }
        }
        return alternatives;
    }

    /** Patterns with an escape are left to Flink, whose releases differ on them. */
    private static Filter like(List<ResolvedExpression> operands, boolean wanted) {
        if (operands.size() == 2
                && operands.get(0) instanceof FieldReferenceExpression column
                && operands.get(1) instanceof ValueLiteralExpression literal) {
            return literal.getValueAs(String.class)
                    .filter(pattern -> !pattern.contains("\\"))
                    .<Filter>map(pattern -> new Filter.Like(column.getName(), pattern, wanted))
                    .orElse(Filter.always());
        }
        return Filter.always();
    }

    private static Filter compare(
            ResolvedExpression operand,
            ValueLiteralExpression literal,
            Set<Order> whenTrue,
            boolean wanted) {
        Deque<LogicalType> types = new ArrayDeque<>();
        ResolvedExpression inner = operand;
        types.addFirst(inner.getOutputDataType().getLogicalType());
        while (inner instanceof CallExpression call && call.getFunctionDefinition().equals(CAST)) {
            inner = call.getResolvedChildren().get(0);
            types.addFirst(inner.getOutputDataType().getLogicalType());
        }
        if (!(inner instanceof FieldReferenceExpression column) || literal.isNull()) {
            return Filter.always();
        }
        Set<Order> accepted =
                Stream.of(Order.BELOW, Order.EQUAL, Order.ABOVE)
                        .filter(order -> whenTrue.contains(order) == wanted)
                        .collect(Collectors.toUnmodifiableSet());
        // Flink takes NaN for the largest value in some comparisons. In the others, NaN fails every
        // test but <>, and so passes the negations of those tests.
        boolean acceptsNaN = accepted.contains(Order.ABOVE) || !wanted;
        Filter.Comparison comparison =
                new Filter.Comparison(
                        column.getName(), List.copyOf(types), literal, accepted, acceptsNaN);
        return comparison.isOrdering() && sortsInTwoWays(literal) ? Filter.always() : comparison;
    }

    /**
     * Flink orders strings by UTF-8 or by UTF-16, depending on where they came from. The two agree
     * about a text whose characters all lie below the surrogates.
     */
    private static boolean sortsInTwoWays(ValueLiteralExpression literal) {
        return literal.getValueAs(String.class).stream()
                .flatMapToInt(String::chars)
                .anyMatch(unit -> unit >= Character.MIN_SURROGATE);
    }

    private static Order mirror(Order order) {
        return order == Order.BELOW ? Order.ABOVE : order == Order.ABOVE ? Order.BELOW : order;
    }
}
