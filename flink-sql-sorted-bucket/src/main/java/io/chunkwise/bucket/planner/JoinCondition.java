package io.chunkwise.bucket.planner;

import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Operation;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.ExpressionTranslator;

import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalJoin;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** A join's condition, as equalities of two columns and whatever else must hold. */
final class JoinCondition {

    private final FlinkLogicalJoin join;
    private final List<EqualColumns> equalities = new ArrayList<>();
    private final List<RexNode> others = new ArrayList<>();

    /** A left and a right column, compared by = or by IS NOT DISTINCT FROM. */
    record EqualColumns(int left, int right, boolean matchesNulls) {

        int column(boolean ofLeft) {
            return ofLeft ? left : right;
        }
    }

    JoinCondition(FlinkLogicalJoin join) {
        this.join = join;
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
            equalities.add(
                    new EqualColumns(leftKeys.get(at), rightKeys.get(at), !filterNulls.get(at)));
        }
    }

    List<EqualColumns> equalities() {
        return equalities;
    }

    /**
     * The equalities that hold exactly when both values are not NULL and are identical, so that a
     * hash lookup finds all matches.
     */
    List<EqualColumns> hashableEqualities() {
        return equalities.stream()
                .filter(
                        equality ->
                                !equality.matchesNulls
                                        && hasAlikeTypes(equality)
                                        && !type(equality, /* ofLeft= */ true)
                                                .is(LogicalTypeFamily.BINARY_STRING))
                .toList();
    }

    boolean hasAlikeTypes(EqualColumns equality) {
        return SortKey.areAlike(
                type(equality, /* ofLeft= */ true), type(equality, /* ofLeft= */ false));
    }

    /** Equal floats have one key and one hash, but Flink's hash join compares their bits. */
    boolean comparesFloats(EqualColumns equality) {
        return type(equality, /* ofLeft= */ true).is(LogicalTypeFamily.APPROXIMATE_NUMERIC);
    }

    void requireTestable() throws DeclinedException {
        KeyedPlanner.requirePure(others.stream());
        for (EqualColumns equality : equalities) {
            if (!SortKey.supports(type(equality, /* ofLeft= */ true))) {
                throw new DeclinedException(
                        "it compares columns of type " + type(equality, /* ofLeft= */ true));
            }
        }
    }

    /** All of the condition but the equalities that are known to hold; null if nothing is left. */
    @Nullable Expression remainingCondition(
            Collection<EqualColumns> known, ExpressionTranslator translator) {
        return Stream.concat(
                        equalities.stream()
                                .filter(equality -> !known.contains(equality))
                                .map(equality -> test(equality, translator)),
                        others.stream()
                                .filter(other -> !other.isAlwaysTrue())
                                .map(translator::translate))
                .reduce((one, other) -> Expression.Call.test(Operation.AND, one, other))
                .orElse(null);
    }

    private Expression test(EqualColumns equality, ExpressionTranslator translator) {
        RexBuilder rex = join.getCluster().getRexBuilder();
        RexNode left = rex.makeInputRef(join.getLeft(), equality.left);
        RexNode right =
                rex.makeInputRef(
                        join.getRight().getRowType().getFieldList().get(equality.right).getType(),
                        join.getLeft().getRowType().getFieldCount() + equality.right);
        Expression one = translator.translate(left);
        Expression other = translator.translate(right);
        Expression equal =
                hasAlikeTypes(equality)
                                && !type(equality, /* ofLeft= */ true)
                                        .is(LogicalTypeFamily.BINARY_STRING)
                        ? Expression.Call.test(Operation.IDENTICAL, one, other)
                        : translator.translate(
                                rex.makeCall(SqlStdOperatorTable.EQUALS, left, right));
        Expression bothNull =
                Expression.Call.test(
                        Operation.AND,
                        Expression.Call.test(Operation.IS_NULL, one),
                        Expression.Call.test(Operation.IS_NULL, other));
        return equality.matchesNulls ? Expression.Call.test(Operation.OR, equal, bothNull) : equal;
    }

    private LogicalType type(EqualColumns equality, boolean ofLeft) {
        return FunctionGenerator.rowType(ofLeft ? join.getLeft() : join.getRight())
                .getTypeAt(equality.column(ofLeft));
    }
}
