package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.reduce.Reduction;

import org.apache.flink.table.planner.plan.utils.FlinkRexUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

import static java.util.Objects.requireNonNull;

/**
 * An aggregate, with the calc beneath it, as a reduction.
 *
 * @param firstFields for each of the aggregate's calls, where its measure starts in a partial row
 * @param measures for each of the calls
 * @param summary for EXPLAIN
 */
record PushedAggregate(
        Reduction reduction,
        List<Integer> firstFields,
        List<Reduction.Measure> measures,
        String summary) {

    private static final Set<SqlKind> FUNCTIONS =
            Set.of(SqlKind.COUNT, SqlKind.SUM, SqlKind.SUM0, SqlKind.AVG, SqlKind.MIN, SqlKind.MAX);

    /**
     * What a call reads. Calls that read the same share a measure.
     *
     * @param column null for the cells
     */
    private record Operand(@Nullable Integer column, boolean floating, RexNode filter) {}

    /**
     * Null if some part cannot be done on chunks.
     *
     * @param inputs the aggregate's input, in terms of the scan's columns
     */
    static @Nullable PushedAggregate of(
            Aggregate aggregate,
            List<RexNode> inputs,
            RexNode condition,
            ScanExpressions expressions) {
        List<RexNode> keys = aggregate.getGroupSet().asList().stream().map(inputs::get).toList();
        if (aggregate.getGroupType() != Aggregate.Group.SIMPLE
                || (keys.isEmpty() && aggregate.getAggCallList().isEmpty())
                || !ScanExpressions.isPure(condition)
                || !keys.stream().allMatch(key -> isKey(key, expressions))) {
            return null;
        }
        List<Operand> operands = new ArrayList<>();
        Map<Operand, Set<SqlKind>> functions = new LinkedHashMap<>();
        for (AggregateCall call : aggregate.getAggCallList()) {
            Operand operand = operand(call, inputs, expressions);
            if (operand == null) {
                return null;
            }
            operands.add(operand);
            functions
                    .computeIfAbsent(operand, absent -> new HashSet<>())
                    .add(call.getAggregation().getKind());
        }

        ExactFilters filters = new ExactFilters(expressions);
        Map<Operand, Reduction.Measure> measures = new LinkedHashMap<>();
        Map<Operand, Integer> firstFields = new HashMap<>();
        functions.forEach(
                (operand, kinds) -> {
                    firstFields.put(
                            operand,
                            keys.size()
                                    + measures.values().stream()
                                            .mapToInt(Reduction.Measure::width)
                                            .sum());
                    measures.put(
                            operand,
                            new Reduction.Measure(
                                    operand.column() == null
                                            ? null
                                            : expressions.column(operand.column()),
                                    filters.translate(operand.filter()),
                                    operand.floating(),
                                    !Collections.disjoint(
                                            kinds, Set.of(SqlKind.SUM, SqlKind.SUM0, SqlKind.AVG)),
                                    !Collections.disjoint(
                                            kinds, Set.of(SqlKind.MIN, SqlKind.MAX))));
                });
        return new PushedAggregate(
                new Reduction(
                        filters.translate(condition),
                        keys.stream().map(expressions::formula).toList(),
                        List.copyOf(measures.values())),
                operands.stream().map(operand -> requireNonNull(firstFields.get(operand))).toList(),
                operands.stream().map(operand -> requireNonNull(measures.get(operand))).toList(),
                summary(aggregate, operands, keys, condition, expressions));
    }

    private static boolean isKey(RexNode key, ScanExpressions expressions) {
        LogicalType type = ScanExpressions.type(key.getType());
        return ScanExpressions.isPure(key)
                && expressions.isOfLabels(key)
                && (type.isAnyOf(
                                LogicalTypeFamily.NUMERIC,
                                LogicalTypeFamily.CHARACTER_STRING,
                                LogicalTypeFamily.DATETIME)
                        || type.is(LogicalTypeRoot.BOOLEAN));
    }

    private static @Nullable Operand operand(
            AggregateCall call, List<RexNode> inputs, ScanExpressions expressions) {
        SqlKind kind = call.getAggregation().getKind();
        if (!FUNCTIONS.contains(kind) || call.isDistinct() || call.getArgList().size() > 1) {
            return null;
        }
        List<RexNode> filters =
                new ArrayList<>(call.hasFilter() ? List.of(inputs.get(call.filterArg)) : List.of());
        RexNode argument =
                call.getArgList().isEmpty() ? null : inputs.get(call.getArgList().get(0));
        if (argument instanceof RexCall choice
                && choice.isA(SqlKind.CASE)
                && choice.getOperands().size() == 3
                && RexLiteral.isNullLiteral(choice.getOperands().get(2))) {
            filters.add(choice.getOperands().get(0));
            argument = choice.getOperands().get(1);
        }
        RexNode filter = RexUtil.composeConjunction(expressions.rex(), filters);
        if (!ScanExpressions.isPure(filter)) {
            return null;
        }
        if (argument == null
                || (kind == SqlKind.COUNT
                        && argument instanceof RexLiteral literal
                        && !literal.isNull())) {
            return new Operand(null, false, filter);
        }
        LogicalType type = ScanExpressions.type(argument.getType());
        while (argument instanceof RexCall cast
                && cast.isA(SqlKind.CAST)
                && Numbers.widens(
                        ScanExpressions.type(cast.getOperands().get(0).getType()),
                        ScanExpressions.type(cast.getType()))) {
            argument = cast.getOperands().get(0);
        }
        return argument instanceof RexInputRef column
                        && (kind == SqlKind.COUNT || Numbers.isPrimitive(type))
                ? new Operand(
                        column.getIndex(), type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC), filter)
                : null;
    }

    private static String summary(
            Aggregate aggregate,
            List<Operand> operands,
            List<RexNode> keys,
            RexNode condition,
            ScanExpressions expressions) {
        List<String> names = expressions.row().getFieldNames();
        Function<RexNode, String> text =
                node ->
                        FlinkRexUtil.getExpressionString(
                                node, JavaScalaConversionUtil.toScala(names));
        List<String> calls = new ArrayList<>();
        for (Operand operand : operands) {
            calls.add(
                    aggregate.getAggCallList().get(calls.size()).getAggregation().getName()
                            + "("
                            + (operand.column() == null ? "*" : names.get(operand.column()))
                            + ")"
                            + (operand.filter().isAlwaysTrue()
                                    ? ""
                                    : " FILTER " + text.apply(operand.filter())));
        }
        return "aggregates="
                + calls
                + ", groupBy="
                + keys.stream().map(text).toList()
                + (condition.isAlwaysTrue() ? "" : ", where=[" + text.apply(condition) + "]");
    }
}
