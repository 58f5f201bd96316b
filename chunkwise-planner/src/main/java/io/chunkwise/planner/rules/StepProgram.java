package io.chunkwise.planner.rules;

import io.chunkwise.planner.StepTable;
import io.chunkwise.planner.StepTableFactory;
import io.chunkwise.planner.input.InputRows;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.planner.calcite.FlinkContext;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.plan.stats.FlinkStatistic;
import org.apache.flink.table.planner.plan.utils.FlinkRelOptUtil;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeCasts;

import org.apache.calcite.rel.RelNode;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A connector's rules, which replace parts of a batch plan with {@link StepTable}s. Each such table
 * stores the tree that it replaced, so that a compiled plan can have it translated again.
 */
@Internal
public abstract class StepProgram
        implements FlinkOptimizeProgram<BatchOptimizeContext>,
                Function<DynamicTableFactory.Context, StepTable> {
    /** Flink cannot read a longer name back from a compiled plan. */
    private static final int LONGEST_NAME = 256;

    private final String factoryIdentifier;

    /**
     * @param factoryIdentifier the identifier of the connector's {@link StepTableFactory}
     */
    protected StepProgram(String factoryIdentifier) {
        this.factoryIdentifier = factoryIdentifier;
    }

    /**
     * Sees the plan before Flink's logical optimization, while aggregates are as they were written.
     */
    public RelNode prepareAggregates(RelNode root) {
        return root;
    }

    /** Sees the plan earlier still, while calls with OVER are expressions in projections. */
    public RelNode prepareWindows(RelNode root) {
        return root;
    }

    /** Translates a tree that was once given to {@link #replace}, to the same effect. */
    protected abstract StepTable restore(RelNode tree, String variant) throws DeclinedException;

    /** Rebuilds a table of a compiled plan from the tree that is stored in its options. */
    @Override
    public final StepTable apply(DynamicTableFactory.Context context) {
        try {
            Configuration options = Configuration.fromMap(context.getCatalogTable().getOptions());
            StepTable table =
                    restore(
                            StoredPlan.read(options.get(StepTableFactory.PLAN), context),
                            options.get(StepTableFactory.VARIANT));
            if (!LogicalTypeCasts.supportsAvoidingCast(
                    nullable(declaredType(table)),
                    nullable((RowType) context.getPhysicalRowDataType().getLogicalType()))) {
                throw new DeclinedException("its columns are not those of the table");
            }
            return table;
        } catch (DeclinedException | IOException e) {
            throw new ValidationException(
                    "The compiled plan cannot run: "
                            + e.getMessage()
                            + ". Compile the statement again with COMPILE PLAN.",
                    e);
        }
    }

    /**
     * A scan that stands for the tree.
     *
     * @param variant tells {@link #restore} how the tree was translated, if it has a choice
     * @param description what EXPLAIN shows
     */
    public final RelNode replace(
            RelNode tree,
            String variant,
            StepTable steps,
            String description,
            TableStats statistics)
            throws DeclinedException {
        FlinkContext context = ShortcutUtils.unwrapContext(tree);
        FlinkTypeFactory types = ShortcutUtils.unwrapTypeFactory(tree);
        TableConfig config = context.getTableConfig();
        if (config.get(TableConfigOptions.PLAN_COMPILE_CATALOG_OBJECTS)
                        != TableConfigOptions.CatalogPlanCompilation.ALL
                || config.get(TableConfigOptions.PLAN_RESTORE_CATALOG_OBJECTS)
                        == TableConfigOptions.CatalogPlanRestore.IDENTIFIER) {
            throw new DeclinedException(
                    "compiled plans are set to take their tables from the catalog");
        }
        String plan = StoredPlan.write(tree);
        List<RelNode> inputs = StepInput.of(tree).stream().map(StepInput::rows).toList();
        // Flink treats scans of tables with the same name as the same scan, so the name gets a hash
        // of the tree and its inputs.
        String identity = plan + variant + inputs.stream().map(FlinkRelOptUtil::getDigest).toList();
        String hash =
                " #"
                        + Long.toHexString(
                                UUID.nameUUIDFromBytes(identity.getBytes(UTF_8))
                                        .getLeastSignificantBits());
        ContextResolvedTable definition =
                definition(
                        description.substring(
                                        0,
                                        Math.min(
                                                description.length(), LONGEST_NAME - hash.length()))
                                + hash,
                        declaredType(steps),
                        StepTableFactory.options(factoryIdentifier, plan, variant),
                        context.getCatalogManager());
        TableSourceTable table =
                new TableSourceTable(
                        null,
                        steps.type().equals(FlinkTypeFactory.toLogicalRowType(tree.getRowType()))
                                ? tree.getRowType()
                                : types.buildRelNodeRowType(steps.type()),
                        FlinkStatistic.builder().tableStats(statistics).build(),
                        inputs.isEmpty()
                                ? steps
                                : new InputPlacement.PlaceholderSource(steps, inputs),
                        false,
                        definition,
                        context,
                        types,
                        new SourceAbilitySpec[0]) {
                    /** EXPLAIN shows this name, so it has the whole description. */
                    @Override
                    public List<String> getQualifiedName() {
                        ObjectIdentifier name = definition.getIdentifier();
                        return List.of(
                                name.getCatalogName(), name.getDatabaseName(), description + hash);
                    }
                };
        return FlinkLogicalTableSourceScan.create(tree.getCluster(), List.of(), table);
    }

    /** The columns that Flink checks: those that go into a sink, or come out of a source. */
    private static RowType declaredType(StepTable steps) {
        return steps.inputs().isEmpty() ? steps.type() : new InputRows(steps.inputs()).type();
    }

    private static LogicalType nullable(RowType type) {
        return type.copy(true);
    }

    /**
     * Defines the table as permanent although no catalog has it, because Flink writes only a
     * permanent table into a compiled plan and reads it back.
     */
    private static ContextResolvedTable definition(
            String name, RowType type, Map<String, String> options, CatalogManager catalogs) {
        ResolvedSchema schema =
                ResolvedSchema.physical(
                        type.getFieldNames(),
                        type.getChildren().stream().map(DataTypes::of).toList());
        CatalogTable table =
                CatalogTable.newBuilder()
                        .schema(Schema.newBuilder().fromResolvedSchema(schema).build())
                        .options(options)
                        .build();
        String catalog = catalogs.getBuiltInCatalogName();
        return ContextResolvedTable.permanent(
                ObjectIdentifier.of(catalog, catalogs.getBuiltInDatabaseName(), name),
                catalogs.getCatalogOrError(catalog),
                new ResolvedCatalogTable(table, schema));
    }
}
