package io.chunkwise.planner;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.expressions.ApiExpressionUtils;
import org.apache.flink.table.expressions.Expression;
import org.apache.flink.table.expressions.UnresolvedReferenceExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.types.DataType;

import static org.apache.flink.table.expressions.ApiExpressionUtils.unresolvedCall;

/**
 * Merges a group's floats, or their partial minima or maxima, and gives NaN only if all are NaN.
 * Flink's MIN and MAX keep a NaN that comes first, so their result would depend on which reader
 * finished first. Compiled plans name the subclasses.
 */
@Internal
public abstract class MergeExtremes extends MergeFunction {

    private static final long serialVersionUID = 1L;

    private static final UnresolvedReferenceExpression EXTREME =
            ApiExpressionUtils.unresolvedRef("extreme");

    /** Merges minima. */
    public static final class Least extends MergeExtremes {

        private static final long serialVersionUID = 1L;

        @Override
        FunctionDefinition beats() {
            return BuiltInFunctionDefinitions.LESS_THAN;
        }
    }

    /** Merges maxima. */
    public static final class Greatest extends MergeExtremes {

        private static final long serialVersionUID = 1L;

        @Override
        FunctionDefinition beats() {
            return BuiltInFunctionDefinitions.GREATER_THAN;
        }
    }

    /** The comparison by which a number replaces the extreme so far. */
    abstract FunctionDefinition beats();

    @Override
    public int operandCount() {
        return 1;
    }

    @Override
    public UnresolvedReferenceExpression[] aggBufferAttributes() {
        return new UnresolvedReferenceExpression[] {EXTREME};
    }

    @Override
    public DataType[] getAggBufferTypes() {
        return new DataType[] {getResultType()};
    }

    @Override
    public Expression[] initialValuesExpressions() {
        return new Expression[] {ApiExpressionUtils.valueLiteral(null, getResultType())};
    }

    @Override
    public Expression[] accumulateExpressions() {
        return add(operand(0));
    }

    @Override
    public Expression[] mergeExpressions() {
        return add(mergeOperand(EXTREME));
    }

    @Override
    public Expression getValueExpression() {
        return EXTREME;
    }

    private Expression[] add(Expression value) {
        // Only NaN differs from itself.
        Expression isNan = unresolvedCall(BuiltInFunctionDefinitions.NOT_EQUALS, EXTREME, EXTREME);
        Expression replaces =
                unresolvedCall(
                        BuiltInFunctionDefinitions.OR,
                        unresolvedCall(BuiltInFunctionDefinitions.IS_NULL, EXTREME),
                        unresolvedCall(beats(), value, EXTREME),
                        unresolvedCall(
                                BuiltInFunctionDefinitions.AND,
                                isNan,
                                unresolvedCall(BuiltInFunctionDefinitions.IS_NOT_NULL, value)));
        return new Expression[] {
            unresolvedCall(BuiltInFunctionDefinitions.IF, replaces, value, EXTREME)
        };
    }
}
