package io.chunkwise.planner.install;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;

import org.apache.calcite.rel.RelNode;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Adds one connector's program to a planner configuration, once. */
@Internal
public final class Installer implements Consumer<TableConfig> {

    private final FlinkOptimizeProgram<BatchOptimizeContext> rules;
    private final List<UnaryOperator<RelNode>> rewrites;

    public Installer(
            Class<? extends FlinkOptimizeProgram<BatchOptimizeContext>> program,
            List<UnaryOperator<RelNode>> rewrites)
            throws ReflectiveOperationException {
        rules = program.getConstructor().newInstance();
        this.rewrites = rewrites;
    }

    @Override
    public void accept(TableConfig config) {
        // Each connector has its own copy of ConfigWithRules, so this finds only this connector's
        // configuration.
        if (config.getPlannerConfig().unwrap(ConfigWithRules.class).isEmpty()) {
            ConfigWithRules extended = new ConfigWithRules(config, rules, rewrites);
            // A planner that does not link must fail here, while nothing has changed.
            if (config.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH) {
                extended.getBatchProgram();
            } else {
                extended.getStreamProgram();
            }
            config.setPlannerConfig(extended);
        }
    }
}
