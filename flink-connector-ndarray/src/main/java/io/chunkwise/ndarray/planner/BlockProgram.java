package io.chunkwise.ndarray.planner;

import io.chunkwise.expression.plan.BatchPlan;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.plan.Step;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.scan.WholeGroups;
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
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;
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
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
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

    /** The variant of an aggregate whose readers finish {@link WholeGroups}. */
    private static final String WHOLE_GROUPS = "whole-groups";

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
        RelNode plan = ZeroComparisons.rewrite(root);
        return SinkAggregate.offerToSink(new Rewrite(plan).rewrite(plan));
    }

    @Override
    protected StepTable restore(RelNode tree, String variant) throws DeclinedException {
        Rewrite rewrite = new Rewrite(tree);
        Chain chain =
                rewrite.chains
                        .plan(endsChain(tree) ? tree.getInput(0) : tree)
                        .orElseThrow(
                                () ->
                                        new DeclinedException(
                                                "its tables have changed so that they cannot be read on blocks"));
        // The nodes above the scan are fixed, so the choice stands whether or not it still pays.
        return rewrite.translate(
                        tree,
                        chain,
                        (steps, partials) ->
                                variant.equals(WHOLE_GROUPS)
                                        ? new StackPlanner(steps, partials).groups()
                                        : null)
                .table();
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
            String variant,
            StepTable table,
            String description,
            TableStats statistics,
            UnaryOperator<RelNode> addRemainingNodes) {}

    /** Gives an aggregate's whole groups, or null to have Flink merge its partial results. */
    @FunctionalInterface
    private interface GroupChoice {
        @Nullable WholeGroups choose(Chain chain, Result.Partials partials)
                throws DeclinedException;
    }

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
                    if (node instanceof Aggregate aggregate && ArrayPlans.readsArrays(aggregate)) {
                        result =
                                FloatExtremes.skippingNan(
                                        aggregate, ZeroKeys.unify(aggregate, (Aggregate) result));
                    } else if (node instanceof Join && ArrayPlans.readsArrays(node)) {
                        result = ZeroKeys.unify((Join) result);
                    }
                }
                if (node instanceof Sort sort && ArrayPlans.readsArrays(sort)) {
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
            return node instanceof Calc && feedsArraySink(node) && root.getInput(0).equals(node);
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
                Translation translation =
                        translate(
                                node,
                                chain,
                                (steps, partials) -> wholeGroupsIfTheyPay(node, steps, partials));
                return translation
                        .addRemainingNodes()
                        .apply(
                                replace(
                                        translation.tree(),
                                        translation.variant(),
                                        translation.table(),
                                        translation.description(),
                                        translation.statistics()));
            } catch (DeclinedException declined) {
                ChainPlanner.log(node, declined);
                return null;
            }
        }

        /** The Zarr sink has its own way to spare the merge; see {@link SinkAggregate}. */
        private @Nullable WholeGroups wholeGroupsIfTheyPay(
                RelNode node, Chain chain, Result.Partials partials) throws DeclinedException {
            if (feedsArraySink(node) || !StackPlanner.mayFinish(chain, partials)) {
                return null;
            }
            StackPlanner stacks = new StackPlanner(chain, partials);
            return stacks.pays() ? stacks.groups() : null;
        }

        /** Whether only calcs lie between the node and the Zarr sink. */
        private boolean feedsArraySink(RelNode node) {
            if (!(root instanceof Sink sink && sink.tableSink() instanceof NdArrayTableSink)) {
                return false;
            }
            RelNode below = sink.getInput();
            while (!below.equals(node) && below instanceof Calc calc) {
                below = calc.getInput();
            }
            return below.equals(node);
        }

        Translation translate(RelNode node, Chain unfinished, GroupChoice choice)
                throws DeclinedException {
            Chain chain = unfinished.withFiltersAsStep(translator);
            RelNode tree =
                    endsChain(node)
                            ? node.copy(node.getTraitSet(), List.of(chain.tree()))
                            : chain.tree();
            Function<RexNode, String> text =
                    expression -> Chain.describe(expression, chain.names());
            if (node instanceof Aggregate aggregate) {
                PartialAggregate partial = new PartialAggregate(aggregate, chain.fields(), text);
                Result.Partials partials = ZeroKeys.unify(partial.partials(translator), chain);
                RowType type = partial.partialType(partials);
                WholeGroups groups = choice.choose(chain, partials);
                String description =
                        describe(
                                chain,
                                "aggregates="
                                        + partial.descriptions()
                                        + ", groupBy="
                                        + partial.keys().stream().map(text).toList()
                                        + (groups == null ? "" : ", wholeGroups"));
                UnaryOperator<RelNode> addRemainingNodes = partial::merge;
                if (groups != null) {
                    RexProgram finish = UnmergedFields.program(aggregate, partial, type);
                    // Flink refuses a calc that only renames, so the scan takes the names instead.
                    boolean renames = finish.isTrivial();
                    type = renames ? FlinkTypeFactory.toLogicalRowType(node.getRowType()) : type;
                    addRemainingNodes =
                            scan -> renames ? scan : FlinkLogicalCalc.create(scan, finish);
                }
                return new Translation(
                        tree,
                        groups == null ? "" : WHOLE_GROUPS,
                        table(chain, List.of(), partials, type, groups),
                        description,
                        statistics(chain, partials, type),
                        addRemainingNodes);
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
                        "",
                        table(chain, List.of(top), rows, type, null),
                        describe(chain, "top=[" + top.count() + "], " + select),
                        statistics,
                        scan -> sort.copy(sort.getTraitSet(), List.of(scan)));
            }
            return new Translation(
                    tree,
                    "",
                    table(chain, List.of(), rows, type, null),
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

    private static StepTable table(
            Chain chain,
            List<Step> lastSteps,
            Result result,
            RowType type,
            @Nullable WholeGroups groups) {
        Analysis analysis =
                new Analysis(
                        new BatchPlan(Chain.concat(chain.steps(), lastSteps), result),
                        type,
                        chain.alignedTables(),
                        groups);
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
