package io.chunkwise.planner.install;

import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkBatchProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkChainedProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;

import org.apache.calcite.rel.RelNode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A copy of a program, with our rules before its physical phase. */
final class ProgramWithRules extends FlinkChainedProgram<BatchOptimizeContext> {

    private static final Logger LOG = LoggerFactory.getLogger(ProgramWithRules.class);

    private final FlinkChainedProgram<BatchOptimizeContext> plain;
    private final String name;

    ProgramWithRules(
            FlinkChainedProgram<BatchOptimizeContext> plain,
            FlinkOptimizeProgram<BatchOptimizeContext> rules) {
        this.plain = plain;
        this.name = rules.getClass().getName();
        for (String phase : plain.getProgramNames()) {
            addLast(phase, plain.get(phase).get());
        }
        if (!addBefore(FlinkBatchProgram.PHYSICAL(), name, rules)) {
            LOG.info("{} is not added: the custom batch program has no place for it.", name);
        }
    }

    /** Classes link lazily, so a planner whose internals differ may show it only now. */
    @Override
    public RelNode optimize(RelNode root, BatchOptimizeContext context) {
        try {
            return super.optimize(root, context);
        } catch (LinkageError e) {
            LOG.warn("{} does not fit this Flink's planner, so the plain plan runs.", name, e);
            return plain.optimize(root, context);
        }
    }
}
