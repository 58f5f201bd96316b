package io.chunkwise.planner;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.factories.DynamicTableFactory;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A connector's rules for Flink's batch planner. Keep one instance in a static field of the table
 * factory, and call {@link #install} whenever a table source is created.
 *
 * <p>The rules are a public {@code FlinkOptimizeProgram<BatchOptimizeContext>} with a public
 * constructor without arguments. That program sees the optimized logical plan, just before the
 * physical one is chosen. Its package is loaded apart from the connector, so no other package may
 * refer to it, and none of its objects may become part of a job.
 */
@Internal
public final class PlannerRules {

    private static final Logger LOG = LoggerFactory.getLogger(PlannerRules.class);
    private static final String INSTALLER = "io.chunkwise.planner.install.Installer";
    private static final String SHARED_RULES = "io.chunkwise.planner.rules.StepProgram";

    private final Class<?> connector;
    private final String program;
    private final List<String> rewrites;

    private @Nullable Consumer<TableConfig> installer;
    private @Nullable ClassLoader ruleLoader;

    /**
     * @param connector any class of the connector's jar
     * @param program the program's class name
     * @param rewrites the names of {@code UnaryOperator<RelNode>} classes, made and loaded as the
     *     program is. They see each plan before any of Flink's rules, in streaming mode too.
     */
    public PlannerRules(Class<?> connector, String program, String... rewrites) {
        this.connector = connector;
        this.program = program;
        this.rewrites = List.of(rewrites);
    }

    /** Makes the rules apply from the current query on. Where they cannot, it logs why. */
    public synchronized void install(DynamicTableFactory.Context context) {
        if (!(context.getConfiguration() instanceof TableConfig config)) {
            LOG.info("{} is not applied: the planner's configuration is out of reach.", program);
            return;
        }
        try {
            if (installer == null) {
                installer = loadInstaller();
            }
            installer.accept(config);
        } catch (ReflectiveOperationException | LinkageError | RuntimeException e) {
            LOG.warn("{} does not fit this Flink's planner, so plain plans run.", program, e);
            installer = unchanged -> {};
        }
    }

    /** Rebuilds a table of a compiled plan. The program must be a {@code StepProgram}. */
    @SuppressWarnings("unchecked") // Only the rule loader may load the program's type.
    synchronized StepTable restore(DynamicTableFactory.Context context) {
        try {
            return ((Function<DynamicTableFactory.Context, StepTable>)
                            loader().loadClass(program).getConstructor().newInstance())
                    .apply(context);
        } catch (ReflectiveOperationException | LinkageError e) {
            throw new ValidationException(
                    "The compiled plan cannot run, because "
                            + program
                            + " does not fit this Flink's planner. Compile the statement again with COMPILE PLAN.",
                    e);
        }
    }

    private ClassLoader loader() throws ReflectiveOperationException {
        if (ruleLoader == null) {
            List<String> names = new ArrayList<>(List.of(INSTALLER, SHARED_RULES, program));
            names.addAll(rewrites);
            ruleLoader = new RuleClassLoader(connector.getClassLoader(), names);
        }
        return ruleLoader;
    }

    @SuppressWarnings("unchecked") // Only the rule loader may load the installer's type.
    private Consumer<TableConfig> loadInstaller() throws ReflectiveOperationException {
        ClassLoader loader = loader();
        List<Object> operators = new ArrayList<>();
        for (String rewrite : rewrites) {
            operators.add(loader.loadClass(rewrite).getConstructor().newInstance());
        }
        return (Consumer<TableConfig>)
                loader.loadClass(INSTALLER)
                        .getConstructor(Class.class, List.class)
                        .newInstance(loader.loadClass(program), operators);
    }
}
