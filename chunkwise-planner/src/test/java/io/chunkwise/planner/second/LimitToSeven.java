package io.chunkwise.planner.second;

import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalSort;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;

import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelNode;

/** Another connector's rule. */
public final class LimitToSeven implements FlinkOptimizeProgram<BatchOptimizeContext> {
    @Override
    public RelNode optimize(RelNode root, BatchOptimizeContext context) {
        return FlinkLogicalSort.create(
                root, RelCollations.EMPTY, null, context.getFlinkRelBuilder().literal(7));
    }
}
