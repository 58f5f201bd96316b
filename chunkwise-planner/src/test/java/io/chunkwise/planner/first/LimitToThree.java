package io.chunkwise.planner.first;

import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalSort;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;

import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelNode;

/** A rule that shows in the plan. */
public final class LimitToThree implements FlinkOptimizeProgram<BatchOptimizeContext> {
    @Override
    public RelNode optimize(RelNode root, BatchOptimizeContext context) {
        return FlinkLogicalSort.create(
                root, RelCollations.EMPTY, null, context.getFlinkRelBuilder().literal(3));
    }
}
