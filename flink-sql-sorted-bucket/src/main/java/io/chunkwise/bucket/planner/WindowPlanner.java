package io.chunkwise.bucket.planner;

import io.chunkwise.bucket.batch.RankedBatches;
import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.bucket.rows.WindowFrame;
import io.chunkwise.bucket.scan.Compute;
import io.chunkwise.bucket.scan.OrderWithinKey;
import io.chunkwise.bucket.scan.OverWindow;
import io.chunkwise.bucket.scan.Ranks;
import io.chunkwise.bucket.scan.ScanStep;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Operation;
import io.chunkwise.planner.rules.DeclinedException;

import org.apache.flink.table.planner.plan.nodes.exec.spec.SortSpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalOverAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalRank;
import org.apache.flink.table.planner.plan.utils.OverAggregateUtil;
import org.apache.flink.table.planner.plan.utils.SortUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.runtime.generated.GeneratedAggsHandleFunction;
import org.apache.flink.table.runtime.operators.rank.ConstantRankRange;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.RelCollation;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.Window.Group;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexWindowBound;
import org.apache.calcite.rex.RexWindowBounds;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.util.ImmutableBitSet;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/** Plans the OVER windows and ranks whose partitions lie within one key. */
final class WindowPlanner {

    private static final Map<SqlKind, RankedBatches.Rank> RANKS =
            Map.of(
                    SqlKind.ROW_NUMBER,
                    RankedBatches.Rank.ROW_NUMBER,
                    SqlKind.RANK,
                    RankedBatches.Rank.RANK,
                    SqlKind.DENSE_RANK,
                    RankedBatches.Rank.DENSE_RANK);

    private WindowPlanner() {}

    /**
     * How the rows of one key are arranged for a window.
     *
     * @param partition the columns that divide the key into partitions
     * @param order the partition's columns, and then the window's order
     */
    private record RowOrder(
            List<SortKey.OrderedColumn> partition, List<SortKey.OrderedColumn> order) {

        static RowOrder of(
                RelNode input, KeyedPlan plan, ImmutableBitSet keys, RelCollation collation)
                throws DeclinedException {
            plan.requireKeyAmong(keys.asList(), "partition by");
            List<SortKey.OrderedColumn> partition =
                    keys.asList().stream()
                            .filter(column -> !plan.key().includes(column))
                            .map(SortKey.OrderedColumn::ascending)
                            .toList();
            List<SortKey.OrderedColumn> order =
                    Stream.concat(
                                    partition.stream(),
                                    Stream.of(sortSpec(collation).getFieldSpecs())
                                            .map(
                                                    field ->
                                                            new SortKey.OrderedColumn(
                                                                    field.getFieldIndex(),
                                                                    !field.getIsAscendingOrder(),
                                                                    field.getNullIsLast())))
                            .toList();
            RowType type = FunctionGenerator.rowType(input);
            for (SortKey.OrderedColumn column : order) {
                if (column.position() >= type.getFieldCount()
                        || !SortKey.supports(type.getTypeAt(column.position()))) {
                    throw new DeclinedException(
                            "a window is partitioned or ordered by a type that cannot be a key");
                }
            }
            return new RowOrder(partition, order);
        }
    }

    static ScanStep sortWithinKey(ScanStep input, List<SortKey.OrderedColumn> order) {
        return order.isEmpty()
                ? input
                : new OrderWithinKey(input, order, /* bringsGroupsTogether= */ false);
    }

    static KeyedPlan window(FlinkLogicalOverAggregate node, KeyedPlan input)
            throws DeclinedException {
        List<RowOrder> arrangements = new ArrayList<>();
        for (Group group : node.groups) {
            arrangements.add(RowOrder.of(node.getInput(), input, group.keys, group.orderKeys));
            for (AggregateCall call : group.getAggregateCalls(node)) {
                KeyedPlanner.requireRunnableInSource(call);
                if (isOffset(call)
                        && call.getArgList().size() > 1
                        && constantIndex(node, call) < 0) {
                    throw new DeclinedException(
                            "the offset of " + call.getAggregation() + " is no constant");
                }
            }
        }
        ImmutableBitSet inAllPartitions =
                node.groups.stream()
                        .map(group -> group.keys)
                        .reduce(ImmutableBitSet::intersect)
                        .orElseThrow();
        return input.withStep(
                input.key(),
                /* stepUsesKey= */ true,
                demands -> {
                    ScanStep step =
                            input.step().apply(onPartitions(demands, node, inAllPartitions));
                    for (int at = 0; at < arrangements.size(); at++) {
                        RowOrder arrangement = arrangements.get(at);
                        boolean isArranged =
                                at > 0
                                        && Collections.indexOfSubList(
                                                        arrangements.get(at - 1).order(),
                                                        arrangement.order())
                                                == 0;
                        step =
                                addFunctions(
                                        node,
                                        node.groups.get(at),
                                        arrangement,
                                        isArranged
                                                ? step
                                                : sortWithinKey(step, arrangement.order()));
                    }
                    return step;
                });
    }

    /** Plans a rank operator, which keeps the rows whose rank lies in a range. */
    static KeyedPlan rank(FlinkLogicalRank node, KeyedPlan input) throws DeclinedException {
        if (!(node.rankRange() instanceof ConstantRankRange range)) {
            throw new DeclinedException("the range of a rank is no constant");
        }
        RowOrder arrangement =
                RowOrder.of(node.getInput(), input, node.partitionKey(), node.orderKey());
        List<RowType.RowField> fields =
                new ArrayList<>(FunctionGenerator.rowType(node.getInput()).getFields());
        Expression rank = new Expression.Reference(fields.size(), new BigIntType(false));
        fields.add(new RowType.RowField("$rank", rank.type()));
        Expression inRange =
                Expression.Call.test(
                        Operation.AND,
                        Expression.Call.test(
                                Operation.LESS_OR_EQUAL,
                                new Expression.Constant(range.getRankStart(), rank.type()),
                                rank),
                        Expression.Call.test(
                                Operation.LESS_OR_EQUAL,
                                rank,
                                new Expression.Constant(range.getRankEnd(), rank.type())));
        RowType type = FunctionGenerator.rowType(node);
        List<Expression> projection =
                IntStream.range(0, type.getFieldCount())
                        .<Expression>mapToObj(
                                at -> new Expression.Reference(at, type.getTypeAt(at)))
                        .toList();
        return input.withStep(
                input.key(),
                /* stepUsesKey= */ true,
                demands -> {
                    ScanStep rows =
                            sortWithinKey(
                                    input.step()
                                            .apply(
                                                    onPartitions(
                                                            demands, node, node.partitionKey())),
                                    arrangement.order());
                    List<RankedBatches.Rank> wanted =
                            List.of(RankedBatches.Rank.valueOf(node.rankType().name()));
                    return new Compute(
                            new Ranks(
                                    rows,
                                    arrangement.partition(),
                                    arrangement.order(),
                                    wanted,
                                    new RowType(false, fields)),
                            inRange,
                            projection,
                            type);
                });
    }

    /** Only whole partitions may be left out beneath a window. */
    private static StepDemands onPartitions(
            StepDemands demands, RelNode node, ImmutableBitSet partitionColumns) {
        return demands.forInput(
                column ->
                        partitionColumns.get(column)
                                ? RexInputRef.of(column, node.getRowType())
                                : null);
    }

    private static ScanStep addFunctions(
            FlinkLogicalOverAggregate node, Group group, RowOrder arrangement, ScanStep input) {
        List<AggregateCall> calls = group.getAggregateCalls(node);
        RowType type =
                new RowType(
                        false,
                        FunctionGenerator.rowType(node)
                                .getFields()
                                .subList(0, input.type().getFieldCount() + calls.size()));
        List<SqlKind> kinds = calls.stream().map(call -> call.getAggregation().getKind()).toList();
        if (RANKS.keySet().containsAll(kinds)) {
            return new Ranks(
                    input,
                    arrangement.partition(),
                    arrangement.order(),
                    kinds.stream().map(RANKS::get).toList(),
                    type);
        }
        return new OverWindow(
                input,
                arrangement.partition(),
                calls.stream().map(call -> frame(node, group, call)).toList(),
                calls.stream().map(call -> call.getAggregation().getName()).toList(),
                type);
    }

    private static WindowFrame frame(
            FlinkLogicalOverAggregate node, Group group, AggregateCall call) {
        SortSpec order = sortSpec(group.orderKeys);
        SqlKind kind = call.getAggregation().getKind();
        GeneratedAggsHandleFunction function =
                FunctionGenerator.windowFunction(node, call, order, isOffset(call));
        if (isOffset(call)) {
            long rows =
                    call.getArgList().size() < 2
                            ? 1
                            : requireNonNull(
                                    node.constants
                                            .get(constantIndex(node, call))
                                            .getValueAs(Long.class));
            return new WindowFrame.Offset(function, kind == SqlKind.LEAD ? rows : -rows);
        }
        WindowFrame.Bound first = new WindowFrame.Bound(-WindowFrame.Bound.UNBOUNDED, null);
        if (kind == SqlKind.CUME_DIST) {
            return new WindowFrame.Between(
                    function,
                    first,
                    new WindowFrame.Bound(
                            0,
                            FunctionGenerator.rangeBound(
                                    node,
                                    RexWindowBounds.CURRENT_ROW,
                                    order,
                                    /* isLower= */ false)));
        }
        if (kind == SqlKind.NTILE || !call.getAggregation().allowsFraming()) {
            return new WindowFrame.Between(function, first, new WindowFrame.Bound(0, null));
        }
        return new WindowFrame.Between(
                function,
                bound(node, group, group.lowerBound, /* isLower= */ true),
                bound(node, group, group.upperBound, /* isLower= */ false));
    }

    private static WindowFrame.Bound bound(
            FlinkLogicalOverAggregate node, Group group, RexWindowBound bound, boolean isLower) {
        if (bound.isUnbounded()) {
            return new WindowFrame.Bound(
                    bound.isPreceding()
                            ? -WindowFrame.Bound.UNBOUNDED
                            : WindowFrame.Bound.UNBOUNDED,
                    null);
        }
        return group.isRows
                ? new WindowFrame.Bound(
                        ((Number) OverAggregateUtil.getBoundary(node, bound)).longValue(), null)
                : new WindowFrame.Bound(
                        0,
                        FunctionGenerator.rangeBound(
                                node, bound, sortSpec(group.orderKeys), isLower));
    }

    private static boolean isOffset(AggregateCall call) {
        return call.getAggregation().getKind() == SqlKind.LEAD
                || call.getAggregation().getKind() == SqlKind.LAG;
    }

    /**
     * Where the offset of a LEAD or LAG is among the window's constants; negative if it is a
     * column.
     */
    private static int constantIndex(FlinkLogicalOverAggregate node, AggregateCall call) {
        return call.getArgList().get(1) - node.getInput().getRowType().getFieldCount();
    }

    private static SortSpec sortSpec(RelCollation collation) {
        return SortUtil.getSortSpec(
                JavaScalaConversionUtil.toScala(collation.getFieldCollations()));
    }
}
