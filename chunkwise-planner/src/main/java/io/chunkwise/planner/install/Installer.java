package io.chunkwise.planner.install;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;

import java.util.function.Consumer;

/** Adds one connector's program to a planner configuration, once. */
@Internal
public final class Installer implements Consumer<TableConfig> {

    private final FlinkOptimizeProgram<BatchOptimizeContext> rules;

    public Installer(Class<? extends FlinkOptimizeProgram<BatchOptimizeContext>> program)
            throws ReflectiveOperationException {
        rules = program.getConstructor().newInstance();
    }

    @Override
    public void accept(TableConfig config) {
        // Each connector has its own copy of the class, so this finds no other connector's.
        if (config.getPlannerConfig().unwrap(ConfigWithRules.class).isEmpty()) {
            ConfigWithRules extended = new ConfigWithRules(config, rules);
            // A planner that does not link must fail here, while nothing has changed.
            extended.getBatchProgram();
            config.setPlannerConfig(extended);
        }
    }
}
