package io.chunkwise.ndarray.planner;

import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.sink.table.NdArrayTableSink;
import io.chunkwise.ndarray.source.NdArraySource;
import io.chunkwise.planner.MergeExtremes;
import io.chunkwise.planner.MergeMoments;
import io.chunkwise.planner.StepTable;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.ExpressionTranslator;
import io.chunkwise.planner.rules.SinkNodes;

import org.apache.flink.table.planner.functions.bridging.BridgingSqlAggFunction;
import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalSink;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.utils.ShortcutUtils;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.sql.SqlKind;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Lets the Zarr sink compute an aggregate itself. A writer of the sink reads all the cells of its
 * own groups, so each group has one partial result and nothing is left to merge. This class tells
 * the sink how its columns follow from that partial result. The plan stays as it is, in case the
 * sink cannot use blocks and takes rows instead.
 */
final class SinkAggregate {

    private SinkAggregate() {}

    /**
     * If the query is one aggregate on blocks, returns the plan with a sink that knows how its
     * columns follow from a partial result. Returns any other plan unchanged.
     */
    static RelNode offerToSink(RelNode root) {
        if (!(root instanceof FlinkLogicalSink sink
                && sink.tableSink() instanceof NdArrayTableSink table)) {
            return root;
        }
        List<Expression> columns;
        try {
            ExpressionTranslator translator =
                    new ExpressionTranslator(ShortcutUtils.unwrapContext(root));
            columns = fieldsOf(sink.getInput()).stream().map(translator::translate).toList();
        } catch (DeclinedException declined) {
            return root;
        }
        return SinkNodes.copyWith(sink, sink.getInput(), table.withAggregate(columns), Map.of());
    }

    /** A node's fields, in terms of the fields of a group's one partial result. */
    private static List<RexNode> fieldsOf(RelNode node) throws DeclinedException {
        if (node instanceof Calc calc && calc.getProgram().getCondition() == null) {
            List<RexNode> inputs = fieldsOf(calc.getInput());
            RexProgram program = calc.getProgram();
            List<RexNode> fields = new ArrayList<>();
            for (RexNode field : program.expandList(program.getProjectList())) {
                ExpressionTranslator.requirePure(field);
                fields.add(Chain.substitute(field, inputs));
            }
            return fields;
        }
        if (node instanceof Aggregate merge && scansPartials(merge.getInput())) {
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

    private static boolean scansPartials(RelNode node) {
        Analysis analysis =
                node instanceof FlinkLogicalTableSourceScan scan
                                && scan.tableSource() instanceof StepTable table
                                && table.source() instanceof NdArraySource source
                        ? source.spec().analysis()
                        : null;
        return analysis != null && analysis.plan().result() instanceof Result.Partials;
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
