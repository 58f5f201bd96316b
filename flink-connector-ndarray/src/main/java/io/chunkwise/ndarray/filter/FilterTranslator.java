package io.chunkwise.ndarray.filter;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.types.logical.LogicalType;

import java.time.ZoneId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.AND;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.CAST;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.EQUALS;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.GREATER_THAN;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.GREATER_THAN_OR_EQUAL;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.IS_NOT_NULL;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.IS_NULL;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.LESS_THAN;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.LESS_THAN_OR_EQUAL;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.NOT;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.NOT_EQUALS;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.OR;

/** Translates Flink's filters. What it does not understand becomes {@link Condition#ALWAYS}. */
@Internal
public final class FilterTranslator {

    private static final Set<Order> NOT_NULL = Set.of(Order.BELOW, Order.EQUAL, Order.ABOVE);
    private static final Map<FunctionDefinition, Set<Order>> COMPARISONS =
            Map.of(
                    EQUALS, Set.of(Order.EQUAL),
                    NOT_EQUALS, Set.of(Order.BELOW, Order.ABOVE),
                    LESS_THAN, Set.of(Order.BELOW),
                    LESS_THAN_OR_EQUAL, Set.of(Order.BELOW, Order.EQUAL),
                    GREATER_THAN, Set.of(Order.ABOVE),
                    GREATER_THAN_OR_EQUAL, Set.of(Order.ABOVE, Order.EQUAL));

    private final Map<String, String> pruning;
    private final ZoneId sessionZone;

    /**
     * @param pruning the scan's names for the columns on which a condition can rule out chunks, by
     *     the table's names for them
     */
    public FilterTranslator(Map<String, String> pruning, ZoneId sessionZone) {
        this.pruning = pruning;
        this.sessionZone = sessionZone;
    }

    /** A condition that holds at least wherever the filter is TRUE. */
    public Condition translate(ResolvedExpression filter) {
        return translate(filter, true);
    }

    /** A condition that holds at least wherever the expression has the wanted value. */
    private Condition translate(ResolvedExpression expression, boolean wanted) {
        if (!(expression instanceof CallExpression call)) {
            return comparison(expression, new ValueLiteralExpression(wanted), Set.of(Order.EQUAL));
        }
        FunctionDefinition function = call.getFunctionDefinition();
        List<ResolvedExpression> operands = call.getResolvedChildren();
        if (function.equals(NOT)) {
            return translate(operands.get(0), !wanted);
        }
        if (function.equals(AND) || function.equals(OR)) {
            return combine(
                    operands.stream().map(operand -> translate(operand, wanted)).toList(),
                    function.equals(AND) == wanted);
        }
        if (function.equals(IS_NULL) || function.equals(IS_NOT_NULL)) {
            return operands.get(0) instanceof FieldReferenceExpression column
                            && pruning.containsKey(column.getName())
                    ? new Condition.Comparison(
                            pruning.get(column.getName()),
                            new Literal.Anything(),
                            function.equals(IS_NULL) == wanted ? Set.of(Order.NULL) : NOT_NULL)
                    : Condition.ALWAYS;
        }
        if (function.equals(BuiltInFunctionDefinitions.LIKE)) {
            return like(operands, wanted);
        }
        Set<Order> whenTrue = COMPARISONS.get(function);
        if (whenTrue == null) {
            return Condition.ALWAYS;
        }
        boolean flipped = operands.get(0) instanceof ValueLiteralExpression;
        Set<Order> accepted =
                NOT_NULL.stream()
                        .filter(
                                order ->
                                        whenTrue.contains(flipped ? opposite(order) : order)
                                                == wanted)
                        .collect(Collectors.toUnmodifiableSet());
        return operands.get(flipped ? 0 : 1) instanceof ValueLiteralExpression literal
                ? comparison(operands.get(flipped ? 1 : 0), literal, accepted)
                : Condition.ALWAYS;
    }

    /** Patterns with an escape are left to Flink, whose releases differ on them. */
    private Condition like(List<ResolvedExpression> operands, boolean wanted) {
        String column =
                operands.get(0) instanceof FieldReferenceExpression field
                        ? pruning.get(field.getName())
                        : null;
        String pattern =
                operands.get(1) instanceof ValueLiteralExpression literal
                        ? literal.getValueAs(String.class).orElse(null)
                        : null;
        return column == null || pattern == null || operands.size() > 2 || pattern.contains("\\")
                ? Condition.ALWAYS
                : new Condition.Comparison(
                        column,
                        Literal.Like.of(pattern),
                        Set.of(wanted ? Order.EQUAL : Order.ABOVE));
    }

    /** Flattens as it goes, because an IN list arrives as a deep chain of ORs. */
    private static Condition combine(List<Condition> parts, boolean all) {
        List<Condition> flat = new ArrayList<>();
        for (Condition part : parts) {
            if (all && part instanceof Condition.And and) {
                flat.addAll(and.parts());
            } else if (!all && part instanceof Condition.Or or) {
                flat.addAll(or.parts());
            } else if (part.equals(Condition.ALWAYS)) {
                return part;
            } else {
                flat.add(part);
            }
        }
        return all ? new Condition.And(List.copyOf(flat)) : new Condition.Or(List.copyOf(flat));
    }

    private Condition comparison(
            ResolvedExpression operand, ValueLiteralExpression value, Set<Order> accepted) {
        Deque<LogicalType> types = new ArrayDeque<>();
        ResolvedExpression inner = operand;
        types.addFirst(inner.getOutputDataType().getLogicalType());
        while (inner instanceof CallExpression call && call.getFunctionDefinition().equals(CAST)) {
            inner = call.getResolvedChildren().get(0);
            types.addFirst(inner.getOutputDataType().getLogicalType());
        }
        if (!(inner instanceof FieldReferenceExpression column)
                || !pruning.containsKey(column.getName())
                || value.isNull()) {
            return Condition.ALWAYS;
        }
        Literal literal = new LiteralTranslator(List.copyOf(types), value, sessionZone).translate();
        return literal == null
                ? Condition.ALWAYS
                : new Condition.Comparison(
                        requireNonNull(pruning.get(column.getName())), literal, accepted);
    }

    private static Order opposite(Order order) {
        return order == Order.BELOW ? Order.ABOVE : order == Order.ABOVE ? Order.BELOW : order;
    }
}
