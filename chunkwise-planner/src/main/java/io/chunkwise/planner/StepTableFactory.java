package io.chunkwise.planner;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;

import org.apache.calcite.interpreter.Context;

import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Brings a {@link StepTable} back from a compiled plan. The table's options hold its part of the
 * query as JSON, from which the steps and their code are made again.
 */
@Internal
public abstract class StepTableFactory
        implements DynamicTableSourceFactory, DynamicTableSinkFactory {
    /** The table's part of the query, as JSON. */
    public static final ConfigOption<String> PLAN =
            ConfigOptions.key("plan").stringType().noDefaultValue();

    /** Which of a connector's ways to run that part was chosen, if it has several. */
    public static final ConfigOption<String> VARIANT =
            ConfigOptions.key("variant").stringType().defaultValue("");

    private static final ConfigOption<Integer> VERSION =
            ConfigOptions.key("version").intType().noDefaultValue();

    /** Covers the JSON and the layout of the rows. Version 1 held serialized Java objects. */
    private static final int CURRENT_VERSION = 2;

    private final String identifier;
    private final PlannerRules rules;

    protected StepTableFactory(String identifier, PlannerRules rules) {
        this.identifier = identifier;
        this.rules = rules;
    }

    /** The options from which the factory with this identifier makes the table again. */
    public static Map<String, String> options(String identifier, String plan, String variant) {
        return Map.of(
                FactoryUtil.CONNECTOR.key(),
                identifier,
                VERSION.key(),
                Integer.toString(CURRENT_VERSION),
                PLAN.key(),
                plan,
                VARIANT.key(),
                variant);
    }

    @Override
    public final String factoryIdentifier() {
        return identifier;
    }

    @Override
    public final Set<ConfigOption<?>> requiredOptions() {
        return Set.of(VERSION, PLAN);
    }

    @Override
    public final Set<ConfigOption<?>> optionalOptions() {
        return Set.of(VARIANT);
    }

    @Override
    public final DynamicTableSource createDynamicTableSource(Context context) {
        return restore(context);
    }

    @Override
    public final DynamicTableSink createDynamicTableSink(Context context) {
        return restore(context);
    }

    private StepTable restore(Context context) {
        FactoryUtil.TableFactoryHelper helper = FactoryUtil.createTableFactoryHelper(this, context);
        int version = helper.getOptions().getOptional(VERSION).orElse(CURRENT_VERSION);
        if (version != CURRENT_VERSION) {
            throw new ValidationException(
                    String.format(
                            Locale.ROOT,
                            "The compiled plan has version %d, but this release of Chunkwise runs version %d. Compile the statement again with COMPILE PLAN.",
                            version,
                            CURRENT_VERSION));
        }
        helper.validate();
        return rules.restore(context);
    }
}
