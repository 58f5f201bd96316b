package io.chunkwise.bucket.planner;

import io.chunkwise.bucket.scan.TableRead;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.StepInput;

import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.config.OptimizerConfigOptions;
import org.apache.flink.table.planner.hint.FlinkHints;
import org.apache.flink.table.planner.hint.JoinStrategy;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalJoin;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalSort;
import org.apache.flink.table.planner.plan.schema.FlinkPreparingTableBase;
import org.apache.flink.table.planner.plan.utils.JoinUtil;

import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.hint.RelHint;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.util.ImmutableIntList;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;

/**
 * Decides which sides of a tree's joins Flink computes, and whether each is broadcast or shuffled.
 * It gives a tree for {@link KeyedPlanner}, with a {@link StepInput} in place of each such side.
 */
final class TreeChooser {

    /**
     * This is Spark's limit. Flink's default is lower, but here a broadcast also saves later
     * shuffles.
     */
    private static final long DEFAULT_BROADCAST_BYTES = 10 << 20;

    private final KeyedPlanner planner;
    private final TableConfig config;

    /**
     * The subtree that each stand-in {@link StepInput} replaces. The stand-ins are numbered once
     * the tree is chosen.
     */
    private final IdentityHashMap<RelNode, RelNode> replacedTrees = new IdentityHashMap<>();

    /**
     * @param savesShuffle whether Flink would shuffle any join whose side is now broadcast
     */
    record ChosenTree(RelNode tree, boolean savesShuffle) {}

    TreeChooser(KeyedPlanner planner, TableConfig config) {
        this.planner = planner;
        this.config = config;
    }

    /**
     * @param planInput optimizes a part that Flink computes
     */
    ChosenTree choose(RelNode root, UnaryOperator<RelNode> planInput) throws DeclinedException {
        List<RelNode> inputs = new ArrayList<>();
        RelNode tree = numberInputs(withInputs(root), inputs, planInput);
        return new ChosenTree(tree, !inputs.stream().allMatch(this::flinkWouldBroadcast));
    }

    /** A sort that asks for an order within each bucket, as {@link KeyedPlanner} describes. */
    static RelNode sortedBy(RelNode input, List<Integer> columns) {
        return FlinkLogicalSort.create(
                input, RelCollations.of(ImmutableIntList.copyOf(columns)), null, null);
    }

    private RelNode numberInputs(
            RelNode node, List<RelNode> inputs, UnaryOperator<RelNode> planInput) {
        RelNode rows = replacedTrees.get(node);
        if (rows != null) {
            inputs.add(rows);
            return new StepInput(inputs.size() - 1, planInput.apply(rows));
        }
        return withChildren(
                node,
                node.getInputs().stream()
                        .map(input -> numberInputs(input, inputs, planInput))
                        .toList());
    }

    private RelNode withInputs(RelNode node) throws DeclinedException {
        if (node instanceof FlinkLogicalJoin join) {
            return chooseJoin(join);
        }
        if (node instanceof FlinkLogicalSort) {
            throw KeyedPlanner.unsupported(node);
        }
        List<RelNode> children = new ArrayList<>();
        for (RelNode input : node.getInputs()) {
            children.add(withInputs(input));
        }
        return withChildren(node, children);
    }

    static RelNode withChildren(RelNode node, List<RelNode> children) {
        return children.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), children);
    }

    /** A side of a join that can run in the reader. */
    private record BucketedSide(boolean isLeft, RelNode original, RelNode tree, KeyedPlan plan) {}

    private RelNode chooseJoin(FlinkLogicalJoin join) throws DeclinedException {
        if (StepInput.isLookup(join.getRight())) {
            throw new DeclinedException("it is a lookup join");
        }
        List<RelHint> hints =
                join.getHints().stream()
                        .filter(hint -> JoinStrategy.isJoinStrategy(hint.hintName))
                        .toList();
        DeclinedException reason = new DeclinedException("a hint asks for another join");
        List<BucketedSide> sides = new ArrayList<>();
        for (boolean left : List.of(true, false)) {
            RelNode original = left ? join.getLeft() : join.getRight();
            try {
                RelNode tree = withInputs(original);
                sides.add(new BucketedSide(left, original, tree, planner.plan(tree)));
            } catch (DeclinedException declined) {
                reason = declined;
            }
        }
        List<RelNode> candidates = new ArrayList<>();
        if (sides.size() == 2 && hints.isEmpty()) {
            candidates.add(withChildren(join, List.of(sides.get(0).tree(), sides.get(1).tree())));
        }
        // The larger side stays in its buckets.
        sides.sort(Comparator.comparingDouble(side -> -bytes(side.original())));
        for (BucketedSide kept : sides) {
            RelNode other = kept.isLeft() ? join.getRight() : join.getLeft();
            if (hints.isEmpty()
                    ? isSmall(other) || isCalendar(join, kept, other)
                    : asksToBroadcast(hints.get(0), !kept.isLeft())) {
                candidates.add(withSides(join, kept, standIn(other)));
            }
            List<Integer> key = keyOfOtherSide(join, kept);
            boolean flinkDoesBetter =
                    JoinPlanner.canStream(join.getJoinType(), !kept.isLeft())
                            && flinkWouldBroadcast(kept.original())
                            && !isSmall(other);
            if (hints.isEmpty() && key.size() == kept.plan().key().size() && !flinkDoesBetter) {
                candidates.add(withSides(join, kept, sortedBy(standIn(other), key)));
            }
        }
        for (RelNode candidate : candidates) {
            try {
                planner.plan(candidate);
                return candidate;
            } catch (DeclinedException declined) {
                reason = declined;
            }
        }
        throw reason;
    }

    private static RelNode withSides(FlinkLogicalJoin join, BucketedSide kept, RelNode other) {
        return withChildren(
                join, kept.isLeft() ? List.of(kept.tree(), other) : List.of(other, kept.tree()));
    }

    private RelNode standIn(RelNode rows) {
        RelNode input = new StepInput(0, rows);
        replacedTrees.put(input, rows);
        return input;
    }

    /**
     * The distinct columns of the other side that the join equates with the parts of a side's key.
     */
    private static List<Integer> keyOfOtherSide(FlinkLogicalJoin join, BucketedSide kept) {
        JoinCondition condition = new JoinCondition(join);
        return kept.plan().key().padded().stream()
                .flatMap(
                        part ->
                                condition.equalities().stream()
                                        .filter(
                                                equality ->
                                                        condition.hasAlikeTypes(equality)
                                                                && part.contains(
                                                                        equality.column(
                                                                                kept.isLeft())))
                                        .map(equality -> equality.column(!kept.isLeft()))
                                        .limit(1))
                .distinct()
                .toList();
    }

    private static boolean asksToBroadcast(RelHint hint, boolean left) {
        return hint.hintName.equalsIgnoreCase(JoinStrategy.BROADCAST.getJoinHintName())
                && hint.listOptions.contains(left ? FlinkHints.LEFT_INPUT : FlinkHints.RIGHT_INPUT);
    }

    private boolean isSmall(RelNode node) {
        return bytes(node)
                <= config.getOptional(
                                OptimizerConfigOptions.TABLE_OPTIMIZER_BROADCAST_JOIN_THRESHOLD)
                        .orElse(DEFAULT_BROADCAST_BYTES);
    }

    private boolean flinkWouldBroadcast(RelNode node) {
        return bytes(node)
                <= config.get(OptimizerConfigOptions.TABLE_OPTIMIZER_BROADCAST_JOIN_THRESHOLD);
    }

    /**
     * Whether a table of unknown size is joined on partition columns alone. Each of its rows would
     * then match a whole partition, so the table is assumed to be small, as a calendar of dates is.
     */
    private static boolean isCalendar(FlinkLogicalJoin join, BucketedSide kept, RelNode other) {
        List<JoinCondition.EqualColumns> equalities = new JoinCondition(join).equalities();
        return lacksStatistics(other)
                && !equalities.isEmpty()
                && equalities.stream()
                        .allMatch(
                                equality ->
                                        dependsOnlyOnPartitions(
                                                kept, equality.column(kept.isLeft())));
    }

    private static boolean dependsOnlyOnPartitions(BucketedSide side, int column) {
        KeyedPlan plan = side.plan();
        StepDemands.Lookup lookup =
                new StepDemands.Lookup(RexInputRef.of(column, side.tree().getRowType()), -1, -1);
        return plan.step()
                .apply(new StepDemands(plan.keyTable(), List.of(lookup)))
                .steps()
                .anyMatch(
                        step ->
                                step instanceof TableRead read
                                        && read.partitionJoins().stream()
                                                .anyMatch(
                                                        joined ->
                                                                joined.input() == lookup.input()));
    }

    private static boolean lacksStatistics(RelNode node) {
        return node.getTable() instanceof FlinkPreparingTableBase table
                ? table.getStatistic().getRowCount() == null
                : node.getInputs().stream().anyMatch(TreeChooser::lacksStatistics);
    }

    private static double bytes(RelNode node) {
        return Objects.requireNonNullElse(
                JoinUtil.binaryRowRelNodeSize(node), Double.POSITIVE_INFINITY);
    }
}
