package io.chunkwise.bucket.planner;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.batch.JoinShape;
import io.chunkwise.bucket.planner.JoinCondition.EqualColumns;
import io.chunkwise.bucket.scan.BroadcastJoin;
import io.chunkwise.bucket.scan.MergeJoin;
import io.chunkwise.bucket.scan.ShuffledInput;
import io.chunkwise.bucket.table.BucketTableSource;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.ExpressionTranslator;
import io.chunkwise.planner.rules.StepInput;

import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalJoin;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalSort;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

import static java.util.Objects.requireNonNull;

/** Plans a join as a merge on the bucket key, or as a lookup in a broadcast table. */
final class JoinPlanner {

    private final FlinkLogicalJoin join;
    private final JoinRelType type;
    private final JoinCondition condition;
    private final ExpressionTranslator translator;
    private final int leftColumns;

    JoinPlanner(FlinkLogicalJoin join, ExpressionTranslator translator) {
        this.join = join;
        this.type = join.getJoinType();
        this.condition = new JoinCondition(join);
        this.translator = translator;
        this.leftColumns = join.getLeft().getRowType().getFieldCount();
    }

    /**
     * Whether this side may stream past a broadcast copy of the other side. The join must not keep
     * the broadcast side's unmatched rows, because no single reader knows which those are.
     */
    static boolean canStream(JoinRelType type, boolean left) {
        return type == JoinRelType.INNER
                || (type != JoinRelType.FULL && left == (type != JoinRelType.RIGHT));
    }

    KeyedPlan plan(KeyedPlanner inputs) throws DeclinedException {
        condition.requireTestable();
        for (boolean left : List.of(true, false)) {
            RelNode other = side(!left);
            if (other instanceof StepInput table) {
                return broadcast(inputs.plan(side(left)), left, table);
            }
            if (other instanceof FlinkLogicalSort sort
                    && sort.getInput() instanceof StepInput rows) {
                KeyedPlan bucketed = inputs.plan(side(left));
                KeyedPlan shuffled =
                        planShuffledInput(rows, sort.getCollation().getKeys(), bucketed.keyTable());
                return left ? merge(bucketed, shuffled) : merge(shuffled, bucketed);
            }
        }
        return merge(inputs.plan(join.getLeft()), inputs.plan(join.getRight()));
    }

    private static KeyedPlan planShuffledInput(
            StepInput input, List<Integer> key, BucketTable like) {
        RowType rowType = FunctionGenerator.rowType(input);
        List<String> names = key.stream().map(rowType.getFieldNames()::get).toList();
        return new KeyedPlan(
                like,
                List.of(),
                KeyColumns.of(key),
                /* usesKey= */ true,
                Double.POSITIVE_INFINITY,
                demands -> {
                    BucketTable leader = requireNonNull(demands.leader());
                    List<String> order =
                            leader.keyOrder().stream()
                                    .map(
                                            column ->
                                                    names.get(
                                                            leader.bucketColumns().indexOf(column)))
                                    .toList();
                    return new ShuffledInput(input.index(), rowType, names, order);
                });
    }

    private KeyedPlan merge(KeyedPlan left, KeyedPlan right) throws DeclinedException {
        List<BucketTableSource> sources = KeyedPlan.alignedSources(List.of(left, right));
        List<EqualColumns> onKey = new ArrayList<>();
        for (int part = 0; part < left.key().size(); part++) {
            onKey.add(equalityOn(part, left, right));
        }
        boolean matchesNulls = onKey.stream().anyMatch(EqualColumns::matchesNulls);
        List<EqualColumns> settledByKey =
                IntStream.range(0, onKey.size())
                        .filter(
                                part ->
                                        links(
                                                onKey.get(part),
                                                left.key().exact().get(part),
                                                right.key().exact().get(part)))
                        .mapToObj(onKey::get)
                        .filter(
                                equality ->
                                        equality.matchesNulls() == matchesNulls
                                                && !condition.comparesFloats(equality))
                        .toList();
        // Where the kind of join leaves the choice, the larger side streams.
        boolean streamsLeft =
                (type == JoinRelType.INNER || type == JoinRelType.FULL)
                        ? left.rows() >= right.rows()
                        : canStream(type, /* left= */ true);
        return new KeyedPlan(
                left.keyTable(),
                sources,
                left.key().join(right.key(), leftColumns, type),
                /* usesKey= */ true,
                Math.max(left.rows(), right.rows()),
                demands ->
                        new MergeJoin(
                                left.step().apply(demandsOn(/* left= */ true, demands)),
                                right.step().apply(demandsOn(/* left= */ false, demands)),
                                shape(streamsLeft, settledByKey),
                                matchesNulls,
                                type.lowerName));
    }

    private EqualColumns equalityOn(int part, KeyedPlan left, KeyedPlan right)
            throws DeclinedException {
        return condition.equalities().stream()
                .filter(
                        equality ->
                                links(
                                                equality,
                                                left.key().exact().get(part),
                                                right.key().exact().get(part))
                                        || (!equality.matchesNulls()
                                                && links(
                                                        equality,
                                                        left.key().padded().get(part),
                                                        right.key().padded().get(part))))
                .findFirst()
                .orElseThrow(
                        () ->
                                new DeclinedException(
                                        "it does not equate the bucket columns "
                                                + left.keyTable().bucketColumns().get(part)
                                                + " and "
                                                + right.keyTable().bucketColumns().get(part)));
    }

    private static boolean links(EqualColumns equality, Set<Integer> left, Set<Integer> right) {
        return left.contains(equality.left()) && right.contains(equality.right());
    }

    private KeyedPlan broadcast(KeyedPlan streamed, boolean streamsLeft, StepInput table)
            throws DeclinedException {
        if (!canStream(type, streamsLeft)) {
            throw new DeclinedException("it keeps the unmatched rows of the small table");
        }
        List<EqualColumns> keys = condition.hashableEqualities();
        KeyColumns tableKey =
                streamed.key()
                        .mapToEqualColumns(
                                column ->
                                        keys.stream()
                                                .filter(key -> key.column(streamsLeft) == column)
                                                .map(key -> key.column(!streamsLeft)));
        List<StepDemands.Lookup> lookups =
                type != JoinRelType.INNER && type != JoinRelType.SEMI
                        ? List.of()
                        : keys.stream()
                                .map(
                                        key ->
                                                new StepDemands.Lookup(
                                                        reference(
                                                                streamsLeft,
                                                                key.column(streamsLeft)),
                                                        table.index(),
                                                        key.column(!streamsLeft)))
                                .toList();
        return streamed.withStep(
                streamsLeft
                        ? streamed.key().join(tableKey, leftColumns, type)
                        : tableKey.join(streamed.key(), leftColumns, type),
                /* stepUsesKey= */ false,
                demands ->
                        new BroadcastJoin(
                                streamed.step()
                                        .apply(
                                                demandsOn(streamsLeft, demands)
                                                        .plusLookups(lookups)),
                                table.index(),
                                FunctionGenerator.rowType(table),
                                keys.stream().map(key -> key.column(streamsLeft)).toList(),
                                keys.stream().map(key -> key.column(!streamsLeft)).toList(),
                                shape(streamsLeft, List.of()),
                                type.lowerName));
    }

    /**
     * Passes the lookups of the steps above down to one side. A lookup applies to the side if it
     * uses the side's own columns, or columns of the other side that the join equates with them.
     * Columns that the join may fill with NULLs do not count.
     */
    private StepDemands demandsOn(boolean left, StepDemands demands) {
        StepDemands byOwn =
                demands.forInput(
                        column ->
                                isPadded(left) || (column < leftColumns) != left
                                        ? null
                                        : reference(left, left ? column : column - leftColumns));
        StepDemands byEqual =
                demands.forInput(
                        column ->
                                isPadded(!left)
                                        ? null
                                        : condition.hashableEqualities().stream()
                                                .filter(
                                                        equality ->
                                                                column
                                                                        == (left
                                                                                ? leftColumns
                                                                                        + equality
                                                                                                .right()
                                                                                : equality.left()))
                                                .map(
                                                        equality ->
                                                                reference(
                                                                        left,
                                                                        equality.column(left)))
                                                .findFirst()
                                                .orElse(null));
        return byOwn.plusLookups(byEqual.lookups());
    }

    private boolean isPadded(boolean left) {
        return left ? type.generatesNullsOnLeft() : type.generatesNullsOnRight();
    }

    private JoinShape shape(boolean streamsLeft, List<EqualColumns> known) {
        JoinShape.Kind kind =
                switch (type) {
                    case INNER -> JoinShape.Kind.INNER;
                    case FULL -> JoinShape.Kind.FULL;
                    case LEFT, RIGHT -> JoinShape.Kind.OUTER;
                    case SEMI -> JoinShape.Kind.SEMI;
                    case ANTI -> JoinShape.Kind.ANTI;
                };
        return new JoinShape(
                kind,
                streamsLeft,
                condition.remainingCondition(known, translator),
                FunctionGenerator.rowType(join));
    }

    private RelNode side(boolean left) {
        return left ? join.getLeft() : join.getRight();
    }

    private RexNode reference(boolean left, int column) {
        return RexInputRef.of(column, side(left).getRowType());
    }
}
