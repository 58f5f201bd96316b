package io.chunkwise.ndarray.planner;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.util.Sarg;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

import static java.util.Objects.requireNonNull;

/**
 * Makes -0.0 compare as 0.0 does. Flink puts it below a decimal zero, and does not find it in an IN
 * list, so that {@code lat >= 0.0} could lose the equator. This runs after filters have been pushed
 * down, so they still rule out chunks.
 */
final class ZeroComparisons extends RexShuttle {

    private final RexBuilder rex;

    private ZeroComparisons(RexBuilder rex) {
        this.rex = rex;
    }

    static RelNode rewrite(RelNode root) {
        ZeroComparisons shuttle = new ZeroComparisons(root.getCluster().getRexBuilder());
        return ArrayPlans.rewrite(
                root,
                node ->
                        node instanceof Calc calc
                                ? shuttle.rewriteCalc(calc)
                                : node instanceof Join ? node.accept(shuttle) : node);
    }

    private RelNode rewriteCalc(Calc calc) {
        RexProgram program = calc.getProgram();
        List<RexNode> fields = program.expandList(program.getProjectList());
        RexNode condition =
                program.getCondition() == null
                        ? null
                        : program.expandLocalRef(program.getCondition());
        List<RexNode> newFields = apply(fields);
        RexNode newCondition = apply(condition);
        return newFields.equals(fields) && Objects.equals(newCondition, condition)
                ? calc
                : calc.copy(
                        calc.getTraitSet(),
                        calc.getInput(),
                        RexProgram.create(
                                program.getInputRowType(),
                                newFields,
                                newCondition,
                                calc.getRowType(),
                                rex));
    }

    @Override
    public RexNode visitCall(RexCall original) {
        RexCall call = (RexCall) super.visitCall(original);
        int sides = call.isA(SqlKind.BINARY_COMPARISON) ? 2 : call.isA(SqlKind.SEARCH) ? 1 : 0;
        List<RexNode> operands = new ArrayList<>(call.getOperands());
        for (int side = 0; side < sides; side++) {
            SqlKind kind = side == 0 ? call.getKind() : call.getKind().reverse();
            // The new operand names the old one twice, so a random one would be drawn twice.
            if (SqlTypeUtil.isApproximateNumeric(operands.get(side).getType())
                    && RexUtil.isDeterministic(operands.get(side))
                    && tellsZerosApart(kind, operands.get(1 - side))) {
                operands.set(side, ZeroKeys.withOneZero(rex, operands.get(side)));
                return call.clone(call.getType(), operands);
            }
        }
        return call;
    }

    /**
     * Whether Flink's answer for a float on the left can depend on the sign of its zero. With
     * {@code >} and {@code <=} it cannot.
     */
    private static boolean tellsZerosApart(SqlKind kind, RexNode right) {
        boolean decimal = SqlTypeUtil.isDecimal(right.getType());
        return switch (kind) {
            case LESS_THAN, GREATER_THAN_OR_EQUAL, EQUALS, NOT_EQUALS ->
                    decimal
                            && !(right instanceof RexLiteral literal
                                    && !isZero(literal.getValueAs(BigDecimal.class)));
            case SEARCH -> {
                Sarg<?> sarg = requireNonNull(((RexLiteral) right).getValueAs(Sarg.class));
                yield (decimal || sarg.isPoints() || sarg.isComplementedPoints())
                        && sarg.rangeSet.asRanges().stream()
                                .anyMatch(
                                        range ->
                                                (range.hasLowerBound()
                                                                && isZero(range.lowerEndpoint()))
                                                        || (range.hasUpperBound()
                                                                && isZero(range.upperEndpoint())));
            }
            default -> false;
        };
    }

    private static boolean isZero(@Nullable Object value) {
        return value instanceof Number number && number.doubleValue() == 0;
    }
}
