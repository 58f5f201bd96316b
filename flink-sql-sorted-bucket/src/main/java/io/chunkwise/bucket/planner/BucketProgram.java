package io.chunkwise.bucket.planner;

import io.chunkwise.bucket.scan.BucketScan;
import io.chunkwise.bucket.table.MergedTableFactory;
import io.chunkwise.bucket.table.SortedBucketOptions;
import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.source.PullReader;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalJoin;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.plan.stats.FlinkStatistic;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.RelNode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Replaces each largest tree of joins and aggregates on the bucket key by one scan.
 *
 * <p>The scan promises Flink neither a distribution nor an order. Flink would take them for its own
 * hash and its own order, and lose rows in a join with any other table.
 */
@Internal
public final class BucketProgram implements FlinkOptimizeProgram<BatchOptimizeContext> {

    private static final Logger LOG = LoggerFactory.getLogger(BucketProgram.class);

    @Override
    public RelNode optimize(RelNode root, BatchOptimizeContext context) {
        TableConfig config = context.getTableConfig();
        if (!config.get(SortedBucketOptions.OPTIMIZER_ENABLED) || !readsBuckets(root)) {
            return root;
        }
        if (config.get(TableConfigOptions.PLAN_COMPILE_CATALOG_OBJECTS)
                        != TableConfigOptions.CatalogPlanCompilation.ALL
                || config.get(TableConfigOptions.PLAN_RESTORE_CATALOG_OBJECTS)
                        == TableConfigOptions.CatalogPlanRestore.IDENTIFIER) {
            LOG.info(
                    "Buckets are not used: compiled plans are set to take their tables from the catalog.");
            return root;
        }
        return rewrite(root, new KeyedPlanner(new Generator(context)), context);
    }

    static double rowCount(RelNode node) {
        return Objects.requireNonNullElse(
                node.getCluster().getMetadataQuery().getRowCount(node), 0d);
    }

    private static boolean readsBuckets(RelNode node) {
        return KeyedPlanner.sourceOf(node) != null
                || node.getInputs().stream().anyMatch(BucketProgram::readsBuckets);
    }

    private static RelNode rewrite(
            RelNode node, KeyedPlanner planner, BatchOptimizeContext context) {
        if (!readsBuckets(node)) {
            return node;
        }
        boolean isJoin = node instanceof FlinkLogicalJoin;
        if (isJoin
                || (node instanceof FlinkLogicalAggregate aggregate
                        && aggregate.getGroupCount() > 0)) {
            try {
                return scan(node, planner.plan(node), context);
            } catch (Declined declined) {
                LOG.info(
                        "Buckets are not used for the {} that gives {}: {}.",
                        isJoin ? "join" : "aggregate",
                        node.getRowType().getFieldNames(),
                        declined.getMessage());
            }
        }
        List<RelNode> inputs =
                node.getInputs().stream().map(input -> rewrite(input, planner, context)).toList();
        return inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
    }

    private static RelNode scan(RelNode replaced, KeyedPlan plan, BatchOptimizeContext context) {
        MemorySize budget =
                given(plan, SharedOptions.SCAN_MEMORY_BUDGET)
                        .min(Comparator.naturalOrder())
                        .orElse(SharedOptions.SCAN_MEMORY_BUDGET.defaultValue());
        Integer parallelism =
                given(plan, FactoryUtil.SOURCE_PARALLELISM)
                        .max(Comparator.naturalOrder())
                        .orElse(null);
        BucketScan scan =
                new BucketScan(
                        List.of(plan.step().apply(plan.leader())),
                        budget.getBytes(),
                        PullReader.NO_LIMIT);
        Map<String, String> options = MergedTableFactory.optionsOf(scan, parallelism);
        // Flink takes scans of tables with one name for the same scan.
        String name =
                String.format(
                        Locale.ROOT,
                        "sorted-bucket merge of %s in %d buckets #%x",
                        plan.text().apply(plan.leader()),
                        scan.buckets(),
                        UUID.nameUUIDFromBytes(options.toString().getBytes(UTF_8))
                                .getLeastSignificantBits());
        TableSourceTable table =
                new TableSourceTable(
                        context.getFlinkRelBuilder().getRelOptSchema(),
                        replaced.getRowType(),
                        FlinkStatistic.builder()
                                .tableStats(new TableStats(Math.round(rowCount(replaced))))
                                .build(),
                        MergedTableFactory.sourceOf(scan, parallelism),
                        false,
                        catalogTable(
                                name,
                                Generator.rowType(replaced),
                                options,
                                context.getCatalogManager()),
                        ShortcutUtils.unwrapContext(replaced),
                        ShortcutUtils.unwrapTypeFactory(replaced),
                        new SourceAbilitySpec[0]);
        return FlinkLogicalTableSourceScan.create(replaced.getCluster(), List.of(), table);
    }

    private static <T> Stream<T> given(KeyedPlan plan, ConfigOption<T> option) {
        return plan.sources().stream()
                .flatMap(source -> source.options().getOptional(option).stream());
    }

    /**
     * No catalog has it, but only a permanent table is written into a compiled plan and read back.
     */
    private static ContextResolvedTable catalogTable(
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
