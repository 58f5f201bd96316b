package io.chunkwise.planner.second;

import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;

import org.apache.calcite.rel.RelNode;

/** Behaves like a rule that was compiled against another planner. */
public final class Unlinkable implements FlinkOptimizeProgram<BatchOptimizeContext> {
    @Override
    public RelNode optimize(RelNode root, BatchOptimizeContext context) {
        throw new NoSuchMethodError("FlinkLogicalSort.create");
    }
}
