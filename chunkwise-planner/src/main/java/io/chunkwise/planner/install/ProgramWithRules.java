package io.chunkwise.planner.install;

import io.chunkwise.planner.rules.InputPlacement;
import io.chunkwise.planner.rules.StepProgram;

import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkBatchProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkChainedProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;

import org.apache.calcite.rel.RelNode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.List;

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
        } else if (rules instanceof StepProgram steps) {
            addBefore(
                    FlinkBatchProgram.DEFAULT_REWRITE(),
                    name + " windows",
                    (root, context) -> steps.prepareWindows(root));
            addBefore(
                    FlinkBatchProgram.LOGICAL(),
                    name + " aggregates",
                    (root, context) -> steps.prepareAggregates(root));
            addLast(
                    name + " inputs",
                    (root, context) ->
                            new InputPlacement(input -> finish(input, context)).place(root));
        }
    }

    /** Runs the phases after our rules. */
    private RelNode finish(RelNode logical, BatchOptimizeContext context) {
        List<String> phases = getProgramNames();
        RelNode plan = logical;
        for (String phase : phases.subList(phases.indexOf(name) + 1, phases.size())) {
            plan = get(phase).get().optimize(plan, context);
        }
        return plan;
    }

    /**
     * Classes link lazily, so a planner whose internals differ may fail only when a plan is
     * optimized.
     */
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
