package io.chunkwise.ndarray.planner;

import io.chunkwise.expression.plan.BatchPlan;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.plan.Step;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.schema.Survey;
import io.chunkwise.ndarray.sink.table.NdArrayTableSink;
import io.chunkwise.ndarray.table.BlockTableFactory;
import io.chunkwise.planner.StepTable;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.ExpressionTranslator;
import io.chunkwise.planner.rules.PartialAggregate;
import io.chunkwise.planner.rules.StepProgram;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.plan.stats.ColumnStats;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalSort;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.jspecify.annotations.Nullable;

import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

import static java.util.Objects.requireNonNull;

/**
 * Replaces each largest tree of calcs and joins over an ndarray scan, with any aggregate or top-n
 * above it, by one scan that runs it on blocks. Flink's {@code SupportsAggregatePushDown} cannot
 * serve: it stops at casts, and drops the expressions beneath a COUNT.
 */
@Internal
public final class BlockProgram extends StepProgram {
    /** A reader keeps a key for each row of a top-n. */
    private static final int MOST_TOP_ROWS = 100_000;

    /**
     * A guess at the number of distinct values of a grouping key that is not made of labels; see
     * {@link Chain#isLabel}.
     */
    private static final long VALUES_PER_OTHER_KEY = 1000;

    public BlockProgram() {
        super(BlockTableFactory.IDENTIFIER);
    }

    @Override
    public RelNode prepareAggregates(RelNode root) {
        return PolygonBoxes.addToJoins(WideSums.widenAggregates(root));
    }

    @Override
    public RelNode prepareWindows(RelNode root) {
        return WideSums.widenWindows(root);
    }

    @Override
    public RelNode optimize(RelNode root, BatchOptimizeContext context) {
        return SinkAggregate.offerToSink(new Rewrite(root).rewrite(root));
    }

    @Override
    protected StepTable restore(RelNode tree) throws DeclinedException {
        Rewrite rewrite = new Rewrite(tree);
        Chain chain =
                rewrite.chains
                        .plan(endsChain(tree) ? tree.getInput(0) : tree)
                        .orElseThrow(
                                () ->
                                        new DeclinedException(
                                                "its tables have changed so that they cannot be read on blocks"));
        return rewrite.translate(tree, chain).table();
    }

    private static boolean endsChain(RelNode node) {
        return node instanceof FlinkLogicalAggregate
                || (node instanceof FlinkLogicalSort sort && sort.fetch != null);
    }

    /**
     * @param addRemainingNodes puts the nodes that are left to Flink above the new scan
     */
    private record Translation(
            RelNode tree,
            StepTable table,
            String description,
            TableStats statistics,
            UnaryOperator<RelNode> addRemainingNodes) {}

    /** The work on one query. */
    private final class Rewrite {
        final ChainPlanner chains;
        private final ExpressionTranslator translator;
        private final IdentityHashMap<RelNode, RelNode> rewritten = new IdentityHashMap<>();

        private final RelNode root;

        Rewrite(RelNode root) {
            this.root = root;
            this.translator = new ExpressionTranslator(ShortcutUtils.unwrapContext(root));
            this.chains = new ChainPlanner(translator, this::rewrite);
        }

        RelNode rewrite(RelNode node) {
            RelNode result = rewritten.get(node);
            if (result == null) {
                result = replaceWhole(node);
                if (result == null) {
                    List<RelNode> inputs = node.getInputs().stream().map(this::rewrite).toList();
                    result =
                            inputs.equals(node.getInputs())
                                    ? node
                                    : node.copy(node.getTraitSet(), inputs);
                }
                if (node instanceof Sort sort && WideSums.readsArrays(sort)) {
                    result = FloatSorts.withTotalOrder(sort, (Sort) result);
                }
                rewritten.put(node, result);
            }
            return result;
        }

        /**
         * The Zarr sink takes blocks only from a scan directly below it, so even a calc that only
         * reorders columns is moved into the scan.
         */
        private boolean isCalcUnderSink(RelNode node) {
            return node instanceof Calc
                    && root instanceof Sink sink
                    && sink.tableSink() instanceof NdArrayTableSink
                    && sink.getInput().equals(node);
        }

        private @Nullable RelNode replaceWhole(RelNode node) {
            Chain chain = chains.plan(endsChain(node) ? node.getInput(0) : node).orElse(null);
            if (chain == null
                    || (!endsChain(node)
                            && !isCalcUnderSink(node)
                            && !chain.hasJoins()
                            && chain.filters().isEmpty()
                            && chain.fields().stream().noneMatch(RexCall.class::isInstance))) {
                return null;
            }
            try {
                Translation translation = translate(node, chain);
                return translation
                        .addRemainingNodes()
                        .apply(
                                replace(
                                        translation.tree(),
                                        translation.table(),
                                        translation.description(),
                                        translation.statistics()));
            } catch (DeclinedException declined) {
                ChainPlanner.log(node, declined);
                return null;
            }
        }

        Translation translate(RelNode node, Chain unfinished) throws DeclinedException {
            Chain chain = unfinished.withFiltersAsStep(translator);
            RelNode tree =
                    endsChain(node)
                            ? node.copy(node.getTraitSet(), List.of(chain.tree()))
                            : chain.tree();
            Function<RexNode, String> text =
                    expression -> Chain.describe(expression, chain.names());
            if (node instanceof Aggregate aggregate) {
                PartialAggregate partial = new PartialAggregate(aggregate, chain.fields(), text);
                Result.Partials partials = partial.partials(translator);
                RowType type = partial.partialType(partials);
                return new Translation(
                        tree,
                        table(chain, List.of(), partials, type),
                        describe(
                                chain,
                                "aggregates="
                                        + partial.descriptions()
                                        + ", groupBy="
                                        + partial.keys().stream().map(text).toList()),
                        statistics(chain, partials, type),
                        partial::merge);
            }
            Result rows =
                    new Result.Rows(chain.fields().stream().map(translator::translate).toList());
            RowType type = FlinkTypeFactory.toLogicalRowType(node.getRowType());
            TableStats statistics = new TableStats(Math.round(ChainPlanner.rowCount(node)));
            String select = "select=" + chain.fields().stream().map(text).toList();
            if (node instanceof Sort sort) {
                Step.Top top = top(sort, chain);
                return new Translation(
                        tree,
                        table(chain, List.of(top), rows, type),
                        describe(chain, "top=[" + top.count() + "], " + select),
                        statistics,
                        scan -> sort.copy(sort.getTraitSet(), List.of(scan)));
            }
            return new Translation(
                    tree,
                    table(chain, List.of(), rows, type),
                    describe(chain, select),
                    statistics,
                    scan -> scan);
        }

        private Step.Top top(Sort sort, Chain chain) throws DeclinedException {
            List<RelFieldCollation> order = sort.getCollation().getFieldCollations();
            long count =
                    (long) RexLiteral.intValue(requireNonNull(sort.fetch))
                            + (sort.offset == null ? 0 : RexLiteral.intValue(sort.offset));
            if (order.isEmpty() || count < 1 || count > MOST_TOP_ROWS) {
                throw new DeclinedException(
                        "it has no order, or wants more than " + MOST_TOP_ROWS + " rows");
            }
            RelFieldCollation first = order.get(0);
            Expression key = translator.translate(chain.fields().get(first.getFieldIndex()));
            if (Vector.Kind.of(key.type()) == Vector.Kind.OBJECTS
                    && !key.type().is(LogicalTypeFamily.TIMESTAMP)) {
                throw new DeclinedException("it orders by a value of type " + key.type());
            }
            boolean descending = first.direction.isDescending();
            boolean nullsFirst =
                    first.nullDirection == RelFieldCollation.NullDirection.UNSPECIFIED
                            ? !descending
                            : first.nullDirection == RelFieldCollation.NullDirection.FIRST;
            return new Step.Top(key, descending, nullsFirst, order.size() > 1, (int) count);
        }
    }

    private static StepTable table(Chain chain, List<Step> lastSteps, Result result, RowType type) {
        Analysis analysis =
                new Analysis(
                        new BatchPlan(Chain.concat(chain.steps(), lastSteps), result),
                        type,
                        chain.alignedTables());
        return new StepTable(
                chain.source().withAnalysis(analysis),
                type,
                chain.smallTableTypes(),
                chain.source().parallelism());
    }

    /** The table's name, what Flink has pushed into its scan, and the steps. */
    private static String describe(Chain chain, String result) {
        TableSourceTable table = chain.scan().relOptTable();
        List<String> pushed =
                table.getQualifiedName().stream()
                        .skip(table.contextResolvedTable().getIdentifier().toList().size())
                        .filter(ability -> !ability.endsWith("=[]"))
                        .toList();
        return table.contextResolvedTable().getIdentifier().getObjectName()
                + " on blocks: "
                + String.join(
                        ", ",
                        Chain.concat(pushed, Chain.concat(chain.descriptions(), List.of(result))));
    }

    /** Partial rows are nearly distinct, which tells Flink that a local aggregate would not pay. */
    private static TableStats statistics(Chain chain, Result.Partials partials, RowType type) {
        Survey survey = chain.source().survey();
        Map<Boolean, List<Expression>> keys =
                partials.keys().stream()
                        .collect(
                                Collectors.partitioningBy(
                                        key -> key.columns().allMatch(chain::isLabel)));
        double groupsPerDataset =
                survey.grids().stream()
                        .mapToLong(
                                grid ->
                                        Box.whole(
                                                        Analysis.dimensionsOf(
                                                                requireNonNull(keys.get(true)),
                                                                chain.columnsIn(grid)))
                                                .size())
                        .average()
                        .orElse(1);
        long rows =
                Math.max(
                        1,
                        (long)
                                Math.min(
                                        ChainPlanner.rowCount(chain.scan()),
                                        groupsPerDataset
                                                * survey.entries().size()
                                                * Math.pow(
                                                        VALUES_PER_OTHER_KEY,
                                                        requireNonNull(keys.get(false)).size())));
        return new TableStats(
                rows,
                type.getFieldNames().stream()
                        .limit(partials.keys().size())
                        .collect(
                                Collectors.toMap(
                                        key -> key,
                                        key ->
                                                ColumnStats.Builder.builder()
                                                        .setNdv(rows)
                                                        .build())));
    }
}
