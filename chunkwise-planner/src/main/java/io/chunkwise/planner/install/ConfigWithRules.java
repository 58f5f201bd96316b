package io.chunkwise.planner.install;

import org.apache.flink.table.api.PlannerConfig;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.planner.calcite.CalciteConfig;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkBatchProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkChainedProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkStreamProgram;
import org.apache.flink.table.planner.plan.optimize.program.StreamOptimizeContext;
import org.apache.flink.table.planner.utils.TableConfigUtils;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.sql.SqlOperatorTable;
import org.apache.calcite.sql.parser.SqlParser;
import org.apache.calcite.sql2rel.SqlToRelConverter;
import scala.Option;

import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Adds a connector's rules to the previous planner configuration, which may be a user's or another
 * connector's.
 */
final class ConfigWithRules implements CalciteConfig {

    private final TableConfig tableConfig;
    private final PlannerConfig previous;
    private final CalciteConfig base;
    private final FlinkOptimizeProgram<BatchOptimizeContext> rules;
    private final List<UnaryOperator<RelNode>> rewrites;

    ConfigWithRules(
            TableConfig tableConfig,
            FlinkOptimizeProgram<BatchOptimizeContext> rules,
            List<UnaryOperator<RelNode>> rewrites) {
        this.tableConfig = tableConfig;
        this.previous = tableConfig.getPlannerConfig();
        this.base = TableConfigUtils.getCalciteConfig(tableConfig);
        this.rules = rules;
        this.rewrites = rewrites;
    }

    /** Built for each query, because Flink's own program depends on options that SET changes. */
    @Override
    public Option<FlinkChainedProgram<BatchOptimizeContext>> getBatchProgram() {
        Option<FlinkChainedProgram<BatchOptimizeContext>> custom = base.getBatchProgram();
        return Option.apply(
                new ProgramWithRules(
                        afterRewrites(
                                custom.isDefined()
                                        ? custom.get()
                                        : FlinkBatchProgram.buildProgram(tableConfig)),
                        rules));
    }

    private <C extends FlinkOptimizeContext> FlinkChainedProgram<C> afterRewrites(
            FlinkChainedProgram<C> plain) {
        FlinkChainedProgram<C> program = new FlinkChainedProgram<>();
        for (UnaryOperator<RelNode> rewrite : rewrites) {
            program.addLast(rewrite.getClass().getName(), (root, context) -> rewrite.apply(root));
        }
        for (String phase : plain.getProgramNames()) {
            program.addLast(phase, plain.get(phase).get());
        }
        return program;
    }

    @Override
    public <T extends PlannerConfig> Optional<T> unwrap(Class<T> type) {
        return type.isInstance(this) ? Optional.of(type.cast(this)) : previous.unwrap(type);
    }

    @Override
    public Option<FlinkChainedProgram<StreamOptimizeContext>> getStreamProgram() {
        Option<FlinkChainedProgram<StreamOptimizeContext>> custom = base.getStreamProgram();
        return rewrites.isEmpty()
                ? custom
                : Option.apply(
                        afterRewrites(
                                custom.isDefined()
                                        ? custom.get()
                                        : FlinkStreamProgram.buildProgram(tableConfig)));
    }

    @Override
    public boolean replacesSqlOperatorTable() {
        return base.replacesSqlOperatorTable();
    }

    @Override
    public Option<SqlOperatorTable> getSqlOperatorTable() {
        return base.getSqlOperatorTable();
    }

    @Override
    public Option<SqlParser.Config> getSqlParserConfig() {
        return base.getSqlParserConfig();
    }

    @Override
    public Option<SqlToRelConverter.Config> getSqlToRelConverterConfig() {
        return base.getSqlToRelConverterConfig();
    }
}
