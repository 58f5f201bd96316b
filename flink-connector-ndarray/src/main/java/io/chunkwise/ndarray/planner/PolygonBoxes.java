package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.function.InPolygon;
import io.chunkwise.ndarray.function.PolygonSide;

import org.apache.flink.annotation.Internal;

import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.util.ImmutableBitSet;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Puts comparisons with a polygon's bounding box before each test of the polygon. For a literal
 * polygon the comparisons prune chunks as any filter does. For a table of polygons they spare most
 * pairs of a cell and a row the full test.
 */
@Internal
public final class PolygonBoxes extends CallRewrite {
    private static final int SIDES = 4;
    private static final int TURN = 360;

    /** Handles the literal polygons, for which Flink then folds the box's sides into numbers. */
    @Override
    RexNode rewrite(RexCall call, RelNode node) {
        if (!isCallOf(InPolygon.class, call)
                || !RexUtil.isConstant(call.getOperands().get(2))
                || !(node instanceof Filter || node instanceof Join)) {
            return call;
        }
        RexBuilder rex = node.getCluster().getRexBuilder();
        // The test is NULL if either coordinate is, so the box must not make that FALSE.
        RexNode condition =
                node instanceof Filter filter
                        ? filter.getCondition()
                        : ((Join) node).getCondition();
        return isOnlyUnderAndOr(call, condition)
                ? rex.makeCall(
                        SqlStdOperatorTable.AND,
                        inBox(rex, call, sides(node, call, call.getOperands().get(2))),
                        call)
                : call;
    }

    /**
     * Whether only AND and OR stand above the test, so that NULL and FALSE have the same effect.
     */
    private static boolean isOnlyUnderAndOr(RexCall test, RexNode condition) {
        if (!(condition instanceof RexCall call) || call.equals(test)) {
            return true;
        }
        return (call.isA(SqlKind.AND) || call.isA(SqlKind.OR))
                ? call.getOperands().stream().allMatch(part -> isOnlyUnderAndOr(test, part))
                : RexUtil.findOperatorCall(test.getOperator(), call) == null;
    }

    /** Handles tables of polygons, once Flink has moved conditions from WHERE into their joins. */
    static RelNode addToJoins(RelNode root) {
        return ArrayPlans.rewrite(root, node -> node instanceof Join join ? withBoxes(join) : node);
    }

    private static RelNode withBoxes(Join join) {
        int leftFields = join.getLeft().getRowType().getFieldCount();
        for (RexNode part : RelOptUtil.conjunctions(join.getCondition())) {
            if (isCallOf(InPolygon.class, part)) {
                ImmutableBitSet read =
                        RelOptUtil.InputFinder.bits(((RexCall) part).getOperands().get(2));
                if (!read.isEmpty() && (read.length() <= leftFields || read.nth(0) >= leftFields)) {
                    return withBox(join, (RexCall) part, read.length() <= leftFields);
                }
            }
        }
        return join;
    }

    /**
     * Computes the box's sides once for each row of the polygons' table, as further fields of that
     * table.
     */
    private static RelNode withBox(Join join, RexCall test, boolean onLeft) {
        RexBuilder rex = join.getCluster().getRexBuilder();
        RelNode table = onLeft ? join.getLeft() : join.getRight();
        int start = onLeft ? 0 : join.getLeft().getRowType().getFieldCount();
        int end = start + table.getRowType().getFieldCount();
        List<RexNode> sides = sides(join, test, RexUtil.shift(test.getOperands().get(2), -start));
        RelNode wider =
                LogicalProject.create(
                        table,
                        List.of(),
                        Chain.concat(rex.identityProjects(table.getRowType()), sides),
                        (List<String>) null,
                        Set.of());
        List<RexNode> fields =
                IntStream.range(0, SIDES)
                        .<RexNode>mapToObj(
                                side -> rex.makeInputRef(sides.get(side).getType(), end + side))
                        .toList();
        RexNode condition =
                RexUtil.composeConjunction(
                        rex,
                        List.of(
                                inBox(rex, (RexCall) RexUtil.shift(test, end, SIDES), fields),
                                RexUtil.shift(join.getCondition(), end, SIDES)));
        Join joined =
                join.copy(
                        join.getTraitSet(),
                        condition,
                        onLeft ? wider : join.getLeft(),
                        onLeft ? join.getRight() : wider,
                        join.getJoinType(),
                        join.isSemiJoinDone());
        List<RexNode> kept =
                IntStream.range(0, join.getRowType().getFieldCount())
                        .<RexNode>mapToObj(
                                field ->
                                        rex.makeInputRef(
                                                joined, field < end ? field : field + SIDES))
                        .toList();
        return LogicalProject.create(joined, List.of(), kept, join.getRowType(), Set.of());
    }

    private static List<RexNode> sides(RelNode node, RexCall test, RexNode polygon) {
        RexBuilder rex = node.getCluster().getRexBuilder();
        RexNode onGlobe = rex.makeLiteral(isCallOf(InPolygon.OnGlobe.class, test));
        return IntStream.range(0, SIDES)
                .mapToObj(
                        side -> call(node, new PolygonSide(), polygon, number(rex, side), onGlobe))
                .toList();
    }

    private static RexNode inBox(RexBuilder rex, RexCall test, List<RexNode> sides) {
        RexNode x = test.getOperands().get(0);
        RexNode west = sides.get(PolygonSide.WEST);
        RexNode east = sides.get(PolygonSide.EAST);
        List<RexNode> spans = new ArrayList<>(List.of(between(rex, x, west, east)));
        if (isCallOf(InPolygon.OnGlobe.class, test)) {
            // The box and its copies 360 degrees to each side cover longitudes from -180 to 360.
            // Any longitude outside that range passes.
            for (int turn : new int[] {-TURN, TURN}) {
                spans.add(
                        between(
                                rex,
                                x,
                                rex.makeCall(SqlStdOperatorTable.PLUS, west, number(rex, turn)),
                                rex.makeCall(SqlStdOperatorTable.PLUS, east, number(rex, turn))));
            }
            spans.add(
                    rex.makeCall(
                            SqlStdOperatorTable.LESS_THAN,
                            x,
                            rex.makeApproxLiteral(BigDecimal.valueOf(-TURN / 2))));
            spans.add(
                    rex.makeCall(
                            SqlStdOperatorTable.GREATER_THAN,
                            x,
                            rex.makeApproxLiteral(BigDecimal.valueOf(TURN))));
        }
        return RexUtil.composeConjunction(
                rex,
                List.of(
                        between(
                                rex,
                                test.getOperands().get(1),
                                sides.get(PolygonSide.SOUTH),
                                sides.get(PolygonSide.NORTH)),
                        RexUtil.composeDisjunction(rex, spans)));
    }

    private static RexNode between(RexBuilder rex, RexNode value, RexNode low, RexNode high) {
        return rex.makeCall(
                SqlStdOperatorTable.AND,
                rex.makeCall(SqlStdOperatorTable.GREATER_THAN_OR_EQUAL, value, low),
                rex.makeCall(SqlStdOperatorTable.LESS_THAN_OR_EQUAL, value, high));
    }

    private static RexNode number(RexBuilder rex, int value) {
        return rex.makeExactLiteral(BigDecimal.valueOf(value));
    }
}
