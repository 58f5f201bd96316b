package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.table.NdArrayTableSource;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilityContext;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.plan.stats.FlinkStatistic;
import org.apache.flink.table.planner.plan.utils.FlinkRelOptUtil;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Replaces an aggregate over an ndarray scan, and any calc between them, with one over the partial
 * rows of a scan that reduces its chunks. Flink's {@code SupportsAggregatePushDown} cannot serve:
 * it stops at casts, and drops the expressions beneath a COUNT.
 */
@Internal
public final class AggregatePushDown implements FlinkOptimizeProgram<BatchOptimizeContext> {

    @Override
    public RelNode optimize(RelNode root, BatchOptimizeContext context) {
        // A compiled plan makes its sources again from their tables' options, which hold no
        // reduction.
        boolean compiling =
                StackWalker.getInstance()
                        .walk(
                                frames ->
                                        frames.anyMatch(
                                                frame ->
                                                        frame.getMethodName()
                                                                .equals("compilePlan")));
        return compiling ? root : rewrite(root, new HashMap<>());
    }

    /**
     * @param tables by the digests of the aggregates so far. Equal ones share a table, so that
     *     Flink computes them once, and their float sums are equal too.
     */
    private static RelNode rewrite(RelNode node, Map<String, TableSourceTable> tables) {
        RelNode pushed =
                node instanceof FlinkLogicalAggregate aggregate ? push(aggregate, tables) : null;
        if (pushed != null) {
            return pushed;
        }
        List<RelNode> inputs =
                node.getInputs().stream().map(input -> rewrite(input, tables)).toList();
        return inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
    }

    private static @Nullable RelNode push(
            Aggregate aggregate, Map<String, TableSourceTable> tables) {
        RelNode input = aggregate.getInput();
        if (!((input instanceof Calc calc ? calc.getInput() : input)
                        instanceof FlinkLogicalTableSourceScan scan)
                || !(scan.relOptTable().tableSource() instanceof NdArrayTableSource source)
                || !source.canReduce()) {
            return null;
        }
        RexBuilder rex = aggregate.getCluster().getRexBuilder();
        RexProgram program =
                input instanceof Calc calc
                        ? calc.getProgram()
                        : RexProgram.createIdentity(scan.getRowType());
        List<RexNode> inputs =
                program.getProjectList().stream().map(program::expandLocalRef).toList();
        RexNode condition =
                program.getCondition() == null
                        ? rex.makeLiteral(true)
                        : program.expandLocalRef(program.getCondition());
        TableSourceTable table = scan.relOptTable();
        ScanExpressions expressions =
                new ScanExpressions(
                        source,
                        FlinkTypeFactory.toLogicalRowType(scan.getRowType()),
                        rex,
                        table.flinkContext());
        PushedAggregate pushed = PushedAggregate.of(aggregate, inputs, condition, expressions);
        if (pushed == null) {
            return null;
        }
        TableSourceTable partials =
                tables.computeIfAbsent(
                        FlinkRelOptUtil.getDigest(aggregate),
                        digest ->
                                partialTable(
                                        table,
                                        aggregate
                                                .getRowType()
                                                .getFieldNames()
                                                .subList(0, aggregate.getGroupCount()),
                                        source.reduced(pushed.reduction()),
                                        pushed.summary()));
        return FinalAggregate.over(
                FlinkLogicalTableSourceScan.create(scan.getCluster(), List.of(), partials),
                aggregate,
                pushed);
    }

    /**
     * A table of its own, or Flink would merge it with other scans, and trust the original's key.
     */
    private static TableSourceTable partialTable(
            TableSourceTable table,
            List<String> keyNames,
            NdArrayTableSource source,
            String summary) {
        List<LogicalType> types = source.spec().producedType().getChildren();
        String[] names = new String[types.size()];
        Arrays.setAll(
                names,
                field ->
                        field < keyNames.size()
                                ? keyNames.get(field)
                                : "partial$" + (field - keyNames.size()));
        RowType row = RowType.of(false, types.toArray(LogicalType[]::new), names);
        ResolvedSchema schema =
                ResolvedSchema.physical(
                        row.getFieldNames(),
                        row.getChildren().stream().map(DataTypes::of).toList());
        CatalogTable definition =
                CatalogTable.newBuilder()
                        .schema(Schema.newBuilder().fromResolvedSchema(schema).build())
                        .options(Map.of())
                        .build();
        return new TableSourceTable(
                table.getRelOptSchema(),
                table.flinkTypeFactory().buildRelNodeRowType(row),
                FlinkStatistic.builder().tableStats(source.reportStatistics()).build(),
                source,
                false,
                ContextResolvedTable.anonymous(
                        table.contextResolvedTable().getIdentifier().getObjectName(),
                        new ResolvedCatalogTable(definition, schema)),
                table.flinkContext(),
                table.flinkTypeFactory(),
                new SourceAbilitySpec[] {new Explanation(summary)});
    }

    /** Shows in EXPLAIN what the source does. */
    private record Explanation(String summary) implements SourceAbilitySpec {
        @Override
        public void apply(DynamicTableSource source, SourceAbilityContext context) {
            throw new IllegalStateException(
                    "A scan that aggregates cannot be made again from its options.");
        }

        @Override
        public Optional<RowType> getProducedType() {
            return Optional.empty();
        }

        @Override
        public boolean needAdjustFieldReferenceAfterProjection() {
            return false;
        }

        @Override
        public String getDigests(SourceAbilityContext context) {
            return summary;
        }
    }
}
