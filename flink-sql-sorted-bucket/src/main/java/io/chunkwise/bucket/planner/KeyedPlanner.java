package io.chunkwise.bucket.planner;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.bucket.scan.Compute;
import io.chunkwise.bucket.scan.Expand;
import io.chunkwise.bucket.scan.GroupBy;
import io.chunkwise.bucket.scan.OrderWithinKey;
import io.chunkwise.bucket.scan.PartitionJoin;
import io.chunkwise.bucket.scan.ScanStep;
import io.chunkwise.bucket.scan.TableRead;
import io.chunkwise.bucket.scan.UnionAll;
import io.chunkwise.bucket.table.BucketTableSource;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.ExpressionTranslator;
import io.chunkwise.planner.rules.StepInput;

import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalExpand;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalJoin;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalOverAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalRank;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalSort;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalUnion;
import org.apache.flink.table.planner.plan.utils.AggregateUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * Translates a tree of Flink's logical operators into the steps of a scan, or declines it. Hints
 * play no part, and row estimates affect only speed, so the tree in a compiled plan translates too.
 *
 * <p>It works in two passes. Going up from the tables, each node becomes a {@link KeyedPlan}, which
 * says in which columns the bucket key is. Going down again, each plan makes its step from the
 * {@link StepDemands} of the steps above it: the key order that all tables must follow, and the
 * joins that may rule out partitions.
 *
 * <p>{@link TreeChooser} and {@link BucketProgram} add two kinds of node to the tree.
 *
 * <ul>
 *   <li>A {@link StepInput} is a table that Flink computes for the scan. It is broadcast, unless a
 *       sort stands above it. Then it is shuffled by that sort's columns.
 *   <li>A sort at the root asks for the ascending order in which a sink writes each bucket.
 * </ul>
 *
 * <p>A user's own ORDER BY never reaches this class, since {@link TreeChooser} stops at it.
 */
final class KeyedPlanner {

    private final ExpressionTranslator translator;

    KeyedPlanner(ExpressionTranslator translator) {
        this.translator = translator;
    }

    static @Nullable BucketTableSource sourceOf(RelNode node) {
        return node instanceof FlinkLogicalTableSourceScan scan
                        && scan.tableSource() instanceof BucketTableSource source
                ? source
                : null;
    }

    KeyedPlan plan(RelNode node) throws DeclinedException {
        BucketTableSource source = sourceOf(node);
        if (source != null) {
            return scan(node, source);
        }
        if (node instanceof FlinkLogicalCalc calc) {
            return compute(calc);
        }
        if (node instanceof FlinkLogicalExpand expand) {
            return expand(expand);
        }
        if (node instanceof FlinkLogicalJoin join) {
            return new JoinPlanner(join, translator).plan(this);
        }
        if (node instanceof FlinkLogicalUnion union && union.all) {
            return union(union);
        }
        if (node instanceof FlinkLogicalAggregate aggregate) {
            return aggregate(aggregate);
        }
        if (node instanceof FlinkLogicalOverAggregate window) {
            return WindowPlanner.window(window, plan(window.getInput()));
        }
        if (node instanceof FlinkLogicalRank rank) {
            return WindowPlanner.rank(rank, plan(rank.getInput()));
        }
        if (node instanceof FlinkLogicalSort sort) {
            return inOrder(sort);
        }
        throw unsupported(node);
    }

    static DeclinedException unsupported(RelNode node) {
        return new DeclinedException(
                node.getTable() != null
                        ? "the input "
                                + node.getTable().getQualifiedName()
                                + " is no sorted-bucket table"
                        : "an input passes through " + node.getRelTypeName());
    }

    private KeyedPlan scan(RelNode node, BucketTableSource source) {
        TableRead read = source.read();
        BucketTable table = read.table();
        IntFunction<@Nullable RexNode> partitionLevels =
                column -> {
                    int level =
                            column < read.columns().size()
                                    ? table.partitionColumns().indexOf(read.columns().get(column))
                                    : -1;
                    return level < 0
                            ? null
                            : new RexInputRef(
                                    level, node.getRowType().getFieldList().get(column).getType());
                };
        return new KeyedPlan(
                table,
                List.of(source),
                KeyColumns.of(table.bucketColumns().stream().map(read.columns()::indexOf).toList()),
                /* usesKey= */ false,
                requireNonNull(node.getTable()).getRowCount(),
                demands ->
                        read.withOrder(
                                        demands.leader() == null
                                                ? List.of()
                                                : table.keyOrderLike(demands.leader()))
                                .withPartitionJoins(
                                        demands.forInput(partitionLevels).lookups().stream()
                                                .map(
                                                        lookup ->
                                                                new PartitionJoin(
                                                                        translator.translate(
                                                                                lookup.value()),
                                                                        lookup.input(),
                                                                        lookup.field()))
                                                .toList()));
    }

    private KeyedPlan compute(FlinkLogicalCalc node) throws DeclinedException {
        KeyedPlan input = plan(node.getInput());
        RexProgram program = node.getProgram();
        List<RexNode> projection = program.expandList(program.getProjectList());
        RexNode condition =
                program.getCondition() == null
                        ? null
                        : program.expandLocalRef(program.getCondition());
        requirePure(Stream.concat(projection.stream(), Stream.ofNullable(condition)));
        return input.withStep(
                input.key().project(List.of(projection)),
                /* stepUsesKey= */ false,
                demands ->
                        new Compute(
                                input.step().apply(demands.forInput(projection::get)),
                                condition == null ? null : translator.translate(condition),
                                translate(projection),
                                FunctionGenerator.rowType(node)));
    }

    private KeyedPlan expand(FlinkLogicalExpand node) throws DeclinedException {
        KeyedPlan input = plan(node.getInput());
        List<List<RexNode>> projections = node.projects();
        requirePure(projections.stream().flatMap(List::stream));
        return input.withStep(
                input.key().project(projections),
                /* stepUsesKey= */ false,
                demands ->
                        new Expand(
                                input.step().apply(demands.forInput(column -> null)),
                                projections.stream().map(this::translate).toList(),
                                FunctionGenerator.rowType(node)));
    }

    private KeyedPlan union(FlinkLogicalUnion node) throws DeclinedException {
        RowType type = FunctionGenerator.rowType(node);
        List<KeyedPlan> inputs = new ArrayList<>();
        for (RelNode input : node.getInputs()) {
            inputs.add(plan(input));
            RowType own = FunctionGenerator.rowType(input);
            if (!IntStream.range(0, type.getFieldCount())
                    .allMatch(at -> SortKey.areAlike(type.getTypeAt(at), own.getTypeAt(at)))) {
                throw new DeclinedException("the inputs of a union have different types");
            }
        }
        List<BucketTableSource> sources = KeyedPlan.alignedSources(inputs);
        KeyColumns key =
                inputs.stream().map(KeyedPlan::key).reduce(KeyColumns::intersect).orElseThrow();
        if (key.lacksAColumn()) {
            throw new DeclinedException(
                    "the inputs of a union do not have the bucket key in the same columns");
        }
        return new KeyedPlan(
                inputs.get(0).keyTable(),
                sources,
                key,
                inputs.stream().anyMatch(KeyedPlan::usesKey),
                inputs.stream().mapToDouble(KeyedPlan::rows).sum(),
                demands ->
                        new UnionAll(
                                inputs.stream().map(input -> input.step().apply(demands)).toList(),
                                type));
    }

    private KeyedPlan aggregate(FlinkLogicalAggregate node) throws DeclinedException {
        KeyedPlan input = plan(node.getInput());
        if (node.getGroupType() != Aggregate.Group.SIMPLE) {
            throw new DeclinedException("it has grouping sets");
        }
        // Auxiliary columns are those that the planner has found to follow from the others.
        scala.Tuple2<int[], scala.collection.Seq<AggregateCall>> split =
                AggregateUtil.checkAndSplitAggCalls(node);
        List<AggregateCall> calls = JavaScalaConversionUtil.toJava(split._2());
        List<Integer> grouping = node.getGroupSet().toList();
        List<Integer> carriedColumns =
                Stream.concat(grouping.stream(), IntStream.of(split._1()).boxed()).toList();
        for (AggregateCall call : calls) {
            requireRunnableInSource(call);
        }
        input.requireKeyAmong(carriedColumns, "group by");
        RowType inputType = FunctionGenerator.rowType(node.getInput());
        // The order of the files mixes -0.0 with 0.0, which Flink groups apart.
        boolean keyIsGroup =
                grouping.stream()
                        .allMatch(
                                column ->
                                        input.key().includes(column)
                                                && !inputType
                                                        .getTypeAt(column)
                                                        .is(LogicalTypeFamily.APPROXIMATE_NUMERIC));
        List<Integer> subgroupColumns = keyIsGroup ? List.of() : List.copyOf(grouping);
        List<RexNode> kept =
                carriedColumns.stream()
                        .<RexNode>map(
                                column -> RexInputRef.of(column, node.getInput().getRowType()))
                        .toList();
        Function<StepDemands, ScanStep> step =
                demands -> {
                    ScanStep rows =
                            input.step()
                                    .apply(
                                            demands.forInput(
                                                    column ->
                                                            column < kept.size()
                                                                    ? kept.get(column)
                                                                    : null));
                    return new GroupBy(
                            keyIsGroup
                                    ? rows
                                    : new OrderWithinKey(
                                            rows,
                                            subgroupColumns.stream()
                                                    .map(SortKey.OrderedColumn::ascending)
                                                    .toList(),
                                            /* bringsGroupsTogether= */ true),
                            carriedColumns,
                            subgroupColumns,
                            FunctionGenerator.aggregates(node.getInput(), calls),
                            FunctionGenerator.rowType(node));
                };
        // An aggregate with one row for each key is the side that a join should buffer, so its row
        // estimate is 0.
        return new KeyedPlan(
                input.keyTable(),
                input.sources(),
                input.key().project(List.of(kept)),
                /* usesKey= */ true,
                keyIsGroup ? 0 : input.rows(),
                step);
    }

    private KeyedPlan inOrder(FlinkLogicalSort node) throws DeclinedException {
        KeyedPlan input = plan(node.getInput());
        List<Integer> columns = node.getCollation().getKeys();
        input.requireKeyAmong(columns, "sort by");
        List<SortKey.OrderedColumn> further =
                columns.stream()
                        .filter(column -> !input.key().includes(column))
                        .map(SortKey.OrderedColumn::ascending)
                        .toList();
        return input.withStep(
                input.key(),
                /* stepUsesKey= */ true,
                demands -> WindowPlanner.sortWithinKey(input.step().apply(demands), further));
    }

    static void requireRunnableInSource(AggregateCall call) throws DeclinedException {
        if (call.isDistinct() || call.isApproximate()) {
            throw new DeclinedException("it has the aggregate " + call);
        }
        ExpressionTranslator.requireRunnableInSource(call.getAggregation());
    }

    static void requirePure(Stream<RexNode> expressions) throws DeclinedException {
        for (RexNode expression : expressions.toList()) {
            ExpressionTranslator.requirePure(expression);
        }
    }

    private List<Expression> translate(List<RexNode> expressions) {
        return expressions.stream().map(translator::translate).toList();
    }
}
