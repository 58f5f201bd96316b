package io.chunkwise.planner;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.expressions.ApiExpressionUtils;
import org.apache.flink.table.expressions.Expression;
import org.apache.flink.table.expressions.UnresolvedReferenceExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.types.DataType;

/**
 * Merges the counts, means and sums of squared distances of the parts of a group into the group's
 * own sum of squared distances, by the formula of Chan, Golub and LeVeque. Compiled plans name this
 * class.
 */
@Internal
public final class MergeMoments extends MergeFunction {
    private static final long serialVersionUID = 1L;

    private static final UnresolvedReferenceExpression SQUARES =
            ApiExpressionUtils.unresolvedRef("squares");
    private static final UnresolvedReferenceExpression MEAN =
            ApiExpressionUtils.unresolvedRef("mean");
    private static final UnresolvedReferenceExpression COUNT =
            ApiExpressionUtils.unresolvedRef("count");

    @Override
    public int operandCount() {
        return 3;
    }

    /**
     * Flink may update the fields one after another, so no field's new value reads a field that is
     * earlier in this order.
     */
    @Override
    public UnresolvedReferenceExpression[] aggBufferAttributes() {
        return new UnresolvedReferenceExpression[] {SQUARES, MEAN, COUNT};
    }

    @Override
    public DataType[] getAggBufferTypes() {
        return new DataType[] {DataTypes.DOUBLE(), DataTypes.DOUBLE(), DataTypes.BIGINT()};
    }

    @Override
    public Expression[] initialValuesExpressions() {
        return new Expression[] {literal(0.0), literal(0.0), literal(0L)};
    }

    @Override
    public Expression[] accumulateExpressions() {
        return add(operand(0), operand(1), operand(2));
    }

    @Override
    public Expression[] mergeExpressions() {
        return add(mergeOperand(COUNT), mergeOperand(MEAN), mergeOperand(SQUARES));
    }

    @Override
    public Expression getValueExpression() {
        return call(
                BuiltInFunctionDefinitions.IF,
                isZero(COUNT),
                ApiExpressionUtils.valueLiteral(null, getResultType()),
                SQUARES);
    }

    private static Expression[] add(Expression count, Expression mean, Expression squares) {
        Expression total = call(BuiltInFunctionDefinitions.PLUS, COUNT, count);
        Expression distance = call(BuiltInFunctionDefinitions.MINUS, mean, MEAN);
        Expression divisor = call(BuiltInFunctionDefinitions.IF, isZero(total), literal(1L), total);
        Expression share =
                call(BuiltInFunctionDefinitions.DIVIDE, times(literal(1.0), count), divisor);
        Expression shift = times(distance, share);
        return new Expression[] {
            call(
                    BuiltInFunctionDefinitions.PLUS,
                    call(BuiltInFunctionDefinitions.PLUS, SQUARES, squares),
                    times(shift, times(distance, COUNT))),
            call(BuiltInFunctionDefinitions.PLUS, MEAN, shift),
            total
        };
    }

    private static Expression isZero(Expression count) {
        return call(BuiltInFunctionDefinitions.EQUALS, count, literal(0L));
    }

    private static Expression times(Expression one, Expression other) {
        return call(BuiltInFunctionDefinitions.TIMES, one, other);
    }

    private static Expression literal(Number value) {
        return ApiExpressionUtils.valueLiteral(value);
    }

    private static Expression call(FunctionDefinition function, Expression... operands) {
        return ApiExpressionUtils.unresolvedCall(function, operands);
    }
}
