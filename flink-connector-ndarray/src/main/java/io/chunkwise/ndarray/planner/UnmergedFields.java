package io.chunkwise.ndarray.planner;

import io.chunkwise.planner.MergeExtremes;
import io.chunkwise.planner.MergeMoments;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.ExpressionTranslator;
import io.chunkwise.planner.rules.PartialAggregate;

import org.apache.flink.table.planner.functions.bridging.BridgingSqlAggFunction;
import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.logical.LogicalValues;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.sql.SqlKind;

import java.util.ArrayList;
import java.util.List;

/** What the nodes that merge partial results compute for a group that has only one. */
final class UnmergedFields {

    private UnmergedFields() {}

    /** Makes an aggregate's rows of its partial rows, if each group has just one. */
    static RexProgram program(Aggregate aggregate, PartialAggregate partial, RowType partialType)
            throws DeclinedException {
        RexBuilder rex = aggregate.getCluster().getRexBuilder();
        RelDataType input =
                ShortcutUtils.unwrapTypeFactory(aggregate).buildRelNodeRowType(partialType);
        List<RexNode> fields = new ArrayList<>();
        for (RexNode field :
                of(partial.merge(LogicalValues.createEmpty(aggregate.getCluster(), input)))) {
            RelDataType type = aggregate.getRowType().getFieldList().get(fields.size()).getType();
            fields.add(
                    field.getType().equals(type)
                            ? field
                            : rex.makeAbstractCast(type, field, /* safe= */ false));
        }
        return RexProgram.create(input, fields, null, aggregate.getRowType(), rex);
    }

    /** A node's fields, in terms of the fields of a group's one partial result. */
    static List<RexNode> of(RelNode node) throws DeclinedException {
        if (node instanceof Calc calc && calc.getProgram().getCondition() == null) {
            List<RexNode> inputs = of(calc.getInput());
            RexProgram program = calc.getProgram();
            List<RexNode> fields = new ArrayList<>();
            for (RexNode field : program.expandList(program.getProjectList())) {
                ExpressionTranslator.requirePure(field);
                fields.add(Chain.substitute(field, inputs));
            }
            return fields;
        }
        if (node instanceof Aggregate merge) {
            RexBuilder rex = node.getCluster().getRexBuilder();
            List<? extends RexNode> partials = rex.identityProjects(merge.getInput().getRowType());
            List<RexNode> fields = new ArrayList<>(partials.subList(0, merge.getGroupCount()));
            for (AggregateCall call : merge.getAggCallList()) {
                fields.add(
                        ofOneRow(
                                call,
                                call.getArgList().stream().<RexNode>map(partials::get).toList(),
                                rex));
            }
            return fields;
        }
        throw new DeclinedException("it is no aggregate on blocks");
    }

    /** What a function that merges partial results gives for a single partial result. */
    private static RexNode ofOneRow(AggregateCall call, List<RexNode> arguments, RexBuilder rex)
            throws DeclinedException {
        SqlKind kind = call.getAggregation().getKind();
        RexNode first = arguments.get(0);
        if (kind == SqlKind.SUM0 && first.getType().isNullable()) {
            return rex.makeCall(
                    call.getType(),
                    FlinkSqlOperatorTable.CASE,
                    List.of(
                            rex.makeCall(FlinkSqlOperatorTable.IS_NULL, first),
                            rex.makeZeroLiteral(call.getType()),
                            first));
        }
        if (List.of(SqlKind.SUM0, SqlKind.SUM, SqlKind.MIN, SqlKind.MAX).contains(kind)) {
            return first;
        }
        if (call.getAggregation() instanceof BridgingSqlAggFunction function
                && function.getDefinition() instanceof MergeExtremes) {
            return rex.ensureType(call.getType(), first, /* matchNullability= */ false);
        }
        if (call.getAggregation() instanceof BridgingSqlAggFunction function
                && function.getDefinition() instanceof MergeMoments) {
            RexNode isEmpty =
                    rex.makeCall(
                            FlinkSqlOperatorTable.EQUALS,
                            first,
                            rex.makeZeroLiteral(first.getType()));
            return rex.makeCall(
                    call.getType(),
                    FlinkSqlOperatorTable.CASE,
                    List.of(isEmpty, rex.makeNullLiteral(call.getType()), arguments.get(2)));
        }
        throw new DeclinedException(
                "it merges partial results with " + call.getAggregation().getName());
    }
}
