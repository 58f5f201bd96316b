package io.chunkwise.ndarray.planner;

import io.chunkwise.expression.plan.Step;
import io.chunkwise.planner.rules.ExpressionTranslator;
import io.chunkwise.planner.rules.StepInput;

import org.apache.flink.table.planner.calcite.FlinkTypeFactory;

import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/** Plans a join whose other side Flink computes, and every reader holds. */
final class SmallTableJoin {
    private SmallTableJoin() {}

    /**
     * @param rows the other side, with its own parts that run on blocks replaced
     */
    static Chain plan(
            JoinSides sides, Chain scanned, RelNode rows, ExpressionTranslator translator) {
        Chain before = scanned.withFiltersAsStep(translator);
        RexBuilder rex = before.rex();
        int firstColumn = before.names().size();
        List<String> names = Chain.concat(before.names(), rows.getRowType().getFieldNames());
        List<RexNode> tableFields =
                rows.getRowType().getFieldList().stream()
                        .<RexNode>map(
                                field ->
                                        rex.makeInputRef(
                                                rex.getTypeFactory()
                                                        .createTypeWithNullability(
                                                                field.getType(),
                                                                field.getType().isNullable()
                                                                        || sides.kind()
                                                                                == Step.JoinKind
                                                                                        .LEFT),
                                                firstColumn + field.getIndex()))
                        .toList();
        List<JoinSides.Equality> keys = sides.equalities();
        // A condition on a column that is no label would force a match for each single cell. So an
        // inner join applies such a condition as a filter after the join.
        Map<Boolean, List<RexNode>> byAppliesAfterJoin =
                sides.conditionsExcept(keys, before.fields(), tableFields).stream()
                        .collect(
                                Collectors.partitioningBy(
                                        condition ->
                                                sides.kind() == Step.JoinKind.INNER
                                                        && RelOptUtil.InputFinder.bits(condition)
                                                                .asList()
                                                                .stream()
                                                                .anyMatch(
                                                                        column ->
                                                                                column < firstColumn
                                                                                        && !before
                                                                                                .isLabel(
                                                                                                        column))));
        List<RexNode> conditions = requireNonNull(byAppliesAfterJoin.get(false));
        Step join =
                new Step.Join(
                        sides.kind(),
                        FlinkTypeFactory.toLogicalRowType(rows.getRowType()),
                        firstColumn,
                        keys.stream()
                                .map(
                                        key ->
                                                new Step.JoinKey(
                                                        translator.translate(
                                                                before.fields().get(key.scanned())),
                                                        key.other()))
                                .toList(),
                        conditions.stream().map(translator::translate).toList());
        int input = before.smallTableTypes().size();
        String description =
                sides.describe(
                        "broadcastJoin",
                        "input " + input,
                        Stream.concat(
                                        keys.stream()
                                                .map(key -> before.fields().get(key.scanned())),
                                        conditions.stream())
                                .map(part -> Chain.describe(part, names))
                                .toList());
        return new Chain(
                before.scan(),
                sides.rebuild(
                        before.tree(),
                        rows instanceof StepInput ? rows : new StepInput(input, rows)),
                names,
                sides.fields(before.fields(), tableFields),
                requireNonNull(byAppliesAfterJoin.get(true)),
                Chain.concat(before.steps(), List.of(join)),
                before.alignedTables(),
                Chain.concat(before.descriptions(), List.of(description)));
    }
}
