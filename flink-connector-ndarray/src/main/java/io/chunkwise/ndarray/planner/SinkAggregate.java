package io.chunkwise.ndarray.planner;

import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.sink.table.NdArrayTableSink;
import io.chunkwise.ndarray.source.NdArraySource;
import io.chunkwise.planner.StepTable;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.ExpressionTranslator;
import io.chunkwise.planner.rules.SinkNodes;

import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalSink;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.utils.ShortcutUtils;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Calc;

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
                && sink.tableSink() instanceof NdArrayTableSink table
                && mergesPartials(sink.getInput()))) {
            return root;
        }
        List<Expression> columns;
        try {
            ExpressionTranslator translator =
                    new ExpressionTranslator(ShortcutUtils.unwrapContext(root));
            columns =
                    UnmergedFields.of(sink.getInput()).stream().map(translator::translate).toList();
        } catch (DeclinedException declined) {
            return root;
        }
        return SinkNodes.copyWith(sink, sink.getInput(), table.withAggregate(columns), Map.of());
    }

    private static boolean mergesPartials(RelNode node) {
        return node instanceof Calc calc
                ? mergesPartials(calc.getInput())
                : node instanceof Aggregate merge && scansPartials(merge.getInput());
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
}
