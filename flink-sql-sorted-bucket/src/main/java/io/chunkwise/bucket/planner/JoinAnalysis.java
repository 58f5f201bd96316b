package io.chunkwise.bucket.planner;

import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.bucket.rows.JoinShape;
import io.chunkwise.bucket.scan.ScanStep;
import io.chunkwise.bucket.table.BucketTableSource;

import org.apache.flink.table.planner.hint.JoinStrategy;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalJoin;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** Splits a join's condition into the equality of the bucket keys and what is left to test. */
final class JoinAnalysis {

    private final FlinkLogicalJoin join;
    private final KeyedPlan left;
    private final KeyedPlan right;
    private final List<Equality> equalities = new ArrayList<>();
    private final List<RexNode> others = new ArrayList<>();

    /** A left and a right column, compared by = or by IS NOT DISTINCT FROM. */
    private record Equality(int left, int right, boolean matchesNulls) {}

    JoinAnalysis(FlinkLogicalJoin join, KeyedPlan left, KeyedPlan right) {
        this.join = join;
        this.left = left;
        this.right = right;
        List<Integer> leftKeys = new ArrayList<>();
        List<Integer> rightKeys = new ArrayList<>();
        List<Boolean> filterNulls = new ArrayList<>();
        RelOptUtil.splitJoinCondition(
                join.getLeft(),
                join.getRight(),
                join.getCondition(),
                leftKeys,
                rightKeys,
                filterNulls,
                others);
        for (int at = 0; at < leftKeys.size(); at++) {
            equalities.add(new Equality(leftKeys.get(at), rightKeys.get(at), !filterNulls.get(at)));
        }
    }

    KeyedPlan plan(Generator generator) throws Declined {
        List<BucketTableSource> sources =
                Stream.concat(left.sources().stream(), right.sources().stream()).toList();
        requireCompatible(sources);
        Generator.requirePortable(others);
        List<Equality> onKey = new ArrayList<>();
        for (int part = 0; part < left.key().size(); part++) {
            onKey.add(equalityOn(part));
        }
        boolean matchesNulls = onKey.stream().anyMatch(Equality::matchesNulls);

        List<RexNode> tests = new ArrayList<>(others);
        List<ScanStep.SameBits> floats = new ArrayList<>();
        for (Equality equality : equalities) {
            LogicalType type = Generator.rowType(join.getLeft()).getTypeAt(equality.left);
            if (!SortKey.supports(type)) {
                throw new Declined("it compares columns of type " + type);
            }
            int part = onKey.indexOf(equality);
            if (type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
                floats.add(
                        new ScanStep.SameBits(
                                equality.left,
                                equality.right,
                                type.is(LogicalTypeRoot.DOUBLE),
                                equality.matchesNulls));
            } else if (part < 0
                    || !isExact(equality, part)
                    || equality.matchesNulls != matchesNulls) {
                tests.add(test(equality));
            }
        }
        RexNode condition =
                RexUtil.composeConjunction(join.getCluster().getRexBuilder(), tests, true);
        JoinShape shape = shape(matchesNulls);
        return new KeyedPlan(
                sources,
                left.key()
                        .join(
                                right.key(),
                                join.getLeft().getRowType().getFieldCount(),
                                join.getJoinType()),
                leader ->
                        new ScanStep.MergeJoin(
                                left.step().apply(leader),
                                right.step().apply(leader),
                                shape,
                                condition == null ? null : generator.condition(join, condition),
                                List.copyOf(floats),
                                Generator.rowType(join)),
                leader ->
                        "("
                                + left.text().apply(leader)
                                + " "
                                + join.getJoinType().lowerName
                                + " join "
                                + right.text().apply(leader)
                                + (condition == null ? "" : " with a condition")
                                + ")");
    }

    private void requireCompatible(List<BucketTableSource> sources) throws Declined {
        if (join.getHints().stream().anyMatch(hint -> JoinStrategy.isJoinStrategy(hint.hintName))) {
            throw new Declined("a hint asks for another join");
        }
        if (!left.leader().hasKeyLike(right.leader())) {
            throw new Declined("the bucket keys have different types, and so different hashes");
        }
        List<Integer> counts =
                sources.stream().map(source -> source.read().table().buckets()).toList();
        int fewest = Collections.min(counts);
        if (counts.stream().anyMatch(count -> count % fewest != 0)) {
            throw new Declined("none of the bucket counts " + counts + " divides the others");
        }
    }

    private Equality equalityOn(int part) throws Declined {
        return equalities.stream()
                .filter(
                        equality ->
                                isExact(equality, part)
                                        || (!equality.matchesNulls && isPadded(equality, part)))
                .findFirst()
                .orElseThrow(
                        () ->
                                new Declined(
                                        "it does not equate the bucket columns "
                                                + left.leader().bucketColumns().get(part)
                                                + " and "
                                                + right.leader().bucketColumns().get(part)));
    }

    private boolean isExact(Equality equality, int part) {
        return left.key().exact().get(part).contains(equality.left)
                && right.key().exact().get(part).contains(equality.right);
    }

    private boolean isPadded(Equality equality, int part) {
        return left.key().padded().get(part).contains(equality.left)
                && right.key().padded().get(part).contains(equality.right);
    }

    private RexNode test(Equality equality) {
        RexBuilder rex = join.getCluster().getRexBuilder();
        RexNode one = rex.makeInputRef(join.getLeft(), equality.left);
        RexNode other =
                rex.makeInputRef(
                        join.getRight().getRowType().getFieldList().get(equality.right).getType(),
                        join.getLeft().getRowType().getFieldCount() + equality.right);
        RexNode equal = rex.makeCall(SqlStdOperatorTable.EQUALS, one, other);
        RexNode bothNull =
                rex.makeCall(
                        SqlStdOperatorTable.AND,
                        rex.makeCall(SqlStdOperatorTable.IS_NULL, one),
                        rex.makeCall(SqlStdOperatorTable.IS_NULL, other));
        return equality.matchesNulls
                ? rex.makeCall(SqlStdOperatorTable.OR, equal, bothNull)
                : equal;
    }

    /** Where the kind of join leaves the choice, the smaller side is the one that is copied. */
    private JoinShape shape(boolean matchesNulls) {
        boolean leftIsLarger =
                BucketProgram.rowCount(join.getLeft()) >= BucketProgram.rowCount(join.getRight());
        return switch (join.getJoinType()) {
            case INNER -> new JoinShape(JoinShape.Kind.INNER, leftIsLarger, matchesNulls);
            case FULL -> new JoinShape(JoinShape.Kind.FULL, leftIsLarger, matchesNulls);
            case LEFT -> new JoinShape(JoinShape.Kind.OUTER, true, matchesNulls);
            case RIGHT -> new JoinShape(JoinShape.Kind.OUTER, false, matchesNulls);
            case SEMI -> new JoinShape(JoinShape.Kind.SEMI, true, matchesNulls);
            case ANTI -> new JoinShape(JoinShape.Kind.ANTI, true, matchesNulls);
        };
    }
}
