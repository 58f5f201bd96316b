package io.chunkwise.ndarray.planner;

import io.chunkwise.expression.plan.Step;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.ExpressionTranslator;

import org.apache.flink.table.planner.hint.JoinStrategy;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * A join as seen from the side whose blocks are scanned.
 *
 * @param scansLeft whether the scanned side is the join's left input
 */
record JoinSides(Join join, boolean scansLeft, Step.JoinKind kind) {
    /** A part of the condition that equates a field of the scanned side with one of the other. */
    record Equality(int scanned, int other, RexNode condition) {}

    /**
     * The ways to run a join: a side may be scanned if no unmatched rows of the other are wanted.
     */
    static List<JoinSides> of(Join join) throws DeclinedException {
        if (join.getHints().stream().anyMatch(hint -> JoinStrategy.isJoinStrategy(hint.hintName))) {
            throw new DeclinedException("a hint asks for another join");
        }
        ExpressionTranslator.requirePure(join.getCondition());
        return switch (join.getJoinType()) {
            case INNER ->
                    List.of(
                            new JoinSides(join, /* scansLeft= */ true, Step.JoinKind.INNER),
                            new JoinSides(join, /* scansLeft= */ false, Step.JoinKind.INNER));
            case LEFT -> List.of(new JoinSides(join, /* scansLeft= */ true, Step.JoinKind.LEFT));
            case RIGHT -> List.of(new JoinSides(join, /* scansLeft= */ false, Step.JoinKind.LEFT));
            case SEMI -> List.of(new JoinSides(join, /* scansLeft= */ true, Step.JoinKind.SEMI));
            case ANTI -> List.of(new JoinSides(join, /* scansLeft= */ true, Step.JoinKind.ANTI));
            case FULL -> throw new DeclinedException("it is a full outer join");
        };
    }

    RelNode scanned() {
        return scansLeft ? join.getLeft() : join.getRight();
    }

    RelNode other() {
        return scansLeft ? join.getRight() : join.getLeft();
    }

    /** The two sides' items, in the join's own order. */
    <T> List<T> inOrder(List<T> scannedItems, List<T> otherItems) {
        return scansLeft
                ? Chain.concat(scannedItems, otherItems)
                : Chain.concat(otherItems, scannedItems);
    }

    /** The fields of the join's rows. */
    List<RexNode> fields(List<RexNode> scannedItems, List<RexNode> otherItems) {
        return join.getJoinType().projectsRight()
                ? inOrder(scannedItems, otherItems)
                : scannedItems;
    }

    RelNode rebuild(RelNode scanned, RelNode other) {
        return join.copy(join.getTraitSet(), inOrder(List.of(scanned), List.of(other)));
    }

    /**
     * The equalities that Flink would use as the keys of a hash join, and whose two sides have the
     * same representation in a vector.
     */
    List<Equality> equalities() {
        int leftFields = join.getLeft().getRowType().getFieldCount();
        List<Equality> equalities = new ArrayList<>();
        for (RexNode part : RelOptUtil.conjunctions(join.getCondition())) {
            if (part instanceof RexCall call
                    && call.isA(SqlKind.EQUALS)
                    && call.getOperands().get(0) instanceof RexInputRef one
                    && call.getOperands().get(1) instanceof RexInputRef two
                    && areKeys(
                            ExpressionTranslator.typeOf(one), ExpressionTranslator.typeOf(two))) {
                int left = Math.min(one.getIndex(), two.getIndex());
                int right = Math.max(one.getIndex(), two.getIndex()) - leftFields;
                if (left < leftFields && right >= 0) {
                    equalities.add(
                            new Equality(scansLeft ? left : right, scansLeft ? right : left, part));
                }
            }
        }
        return equalities;
    }

    /** The parts of the condition other than these equalities, in terms of the plan's columns. */
    List<RexNode> conditionsExcept(
            List<Equality> used, List<RexNode> scannedItems, List<RexNode> otherItems) {
        return RelOptUtil.conjunctions(join.getCondition()).stream()
                .filter(
                        part ->
                                used.stream()
                                        .noneMatch(equality -> equality.condition().equals(part)))
                .map(part -> Chain.substitute(part, inOrder(scannedItems, otherItems)))
                .toList();
    }

    String describe(String method, String table, List<String> conditions) {
        return method
                + "=["
                + kind.name().toLowerCase(Locale.ROOT)
                + " "
                + table
                + " on "
                + conditions
                + "]";
    }

    private static boolean areKeys(LogicalType one, LogicalType other) {
        if (one.is(LogicalTypeFamily.CHARACTER_STRING)) {
            return other.is(LogicalTypeFamily.CHARACTER_STRING);
        }
        if (one.is(LogicalTypeRoot.DECIMAL)) {
            return one.copy(true).equals(other.copy(true));
        }
        return one.getTypeRoot() == other.getTypeRoot()
                && (one.is(LogicalTypeFamily.TIMESTAMP)
                        || Vector.Kind.of(one) != Vector.Kind.OBJECTS);
    }
}
