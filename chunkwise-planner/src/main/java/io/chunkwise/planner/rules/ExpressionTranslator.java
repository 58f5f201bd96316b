package io.chunkwise.planner.rules;

import io.chunkwise.expression.plan.Expression;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.functions.BuiltInFunctionDefinition;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.functions.FunctionKind;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.table.functions.python.PythonFunction;
import org.apache.flink.table.planner.calcite.FlinkContext;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.calcite.FlinkTypeSystem;
import org.apache.flink.table.planner.codegen.CalcCodeGenerator$;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlAggFunction;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlFunction;
import org.apache.flink.table.planner.functions.utils.AggSqlFunction;
import org.apache.flink.table.planner.functions.utils.ScalarSqlFunction;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexFieldAccess;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.util.ImmutableBitSet;
import scala.Option;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Translates the planner's expressions for the batch evaluator in {@code chunkwise-expression}. A
 * call for which the evaluator has no loop becomes code that Flink generates, so every expression
 * means just what it does in a plain plan.
 */
@Internal
public final class ExpressionTranslator {
    /**
     * These functions evaluate only some of their operands, so the operands must be part of the
     * generated code and not be computed beforehand.
     */
    private static final Set<String> CONDITIONAL =
            Set.of("CASE", "IF", "COALESCE", "IFNULL", "AND", "OR");

    private final FlinkContext context;
    private final RexBuilder rex;
    private final NativeCalls calls = new NativeCalls(this::translate);
    private final Map<TypedExpression, Expression> translations = new HashMap<>();

    /**
     * A cache key. Calcite treats two input references with the same index as equal, whatever their
     * types, so the key includes the types.
     */
    private record TypedExpression(RexNode expression, List<RelDataType> inputTypes) {
        static TypedExpression of(RexNode expression) {
            List<RelDataType> types = new ArrayList<>();
            expression.accept(
                    new RexShuttle() {
                        @Override
                        public RexNode visitInputRef(RexInputRef input) {
                            types.add(input.getType());
                            return input;
                        }
                    });
            return new TypedExpression(expression, types);
        }
    }

    public ExpressionTranslator(FlinkContext context) {
        this.context = context;
        this.rex =
                new RexBuilder(
                        new FlinkTypeFactory(context.getClassLoader(), FlinkTypeSystem.INSTANCE));
    }

    public static LogicalType typeOf(RexNode expression) {
        return FlinkTypeFactory.toLogicalType(expression.getType());
    }

    /**
     * Declines an expression unless it may be evaluated any number of times, outside an operator.
     */
    public static void requirePure(RexNode expression) throws DeclinedException {
        if (expression instanceof RexCall call) {
            SqlOperator operator = call.getOperator();
            if (!operator.isDeterministic() || operator.isDynamicFunction()) {
                throw new DeclinedException(
                        "the function " + operator.getName() + " is not deterministic");
            }
            requireRunnableInSource(operator);
            for (RexNode operand : call.getOperands()) {
                requirePure(operand);
            }
        } else if (expression instanceof RexFieldAccess access) {
            requirePure(access.getReferenceExpr());
        } else if (!(expression instanceof RexInputRef || expression instanceof RexLiteral)) {
            throw new DeclinedException("it has the expression " + expression);
        }
    }

    /** Declines a function that needs more than a source can give it. */
    @SuppressWarnings("deprecation") // Deprecated kinds of function must be declined too.
    public static void requireRunnableInSource(SqlOperator operator) throws DeclinedException {
        FunctionDefinition function =
                operator instanceof BridgingSqlFunction scalar
                        ? scalar.getDefinition()
                        : operator instanceof BridgingSqlAggFunction aggregate
                                ? aggregate.getDefinition()
                                : null;
        if (operator instanceof ScalarSqlFunction
                || operator instanceof AggSqlFunction
                || (function != null && !isPortable(function))) {
            throw new DeclinedException(
                    "the function " + operator.getName() + " needs an operator of its own");
        }
    }

    /**
     * A user's function that has its own {@code open} may ask for job parameters or cached files.
     */
    private static boolean isPortable(FunctionDefinition function) {
        if (function instanceof BuiltInFunctionDefinition) {
            return true;
        }
        try {
            return (function.getKind() == FunctionKind.SCALAR
                            || function.getKind() == FunctionKind.AGGREGATE)
                    && !(function instanceof PythonFunction)
                    && function.getClass()
                                    .getMethod("open", FunctionContext.class)
                                    .getDeclaringClass()
                            == UserDefinedFunction.class;
        } catch (NoSuchMethodException e) {
            return false;
        }
    }

    /** The expression must be {@link #requirePure pure}. Its inputs become the plan's columns. */
    public Expression translate(RexNode node) {
        TypedExpression key = TypedExpression.of(node);
        Expression expression = translations.get(key);
        if (expression == null) {
            expression = calls.translate(node);
            expression = expression == null ? generate(node) : expression;
            translations.put(key, expression);
        }
        return expression;
    }

    private Expression generate(RexNode node) {
        List<RexNode> operands = new ArrayList<>();
        RexNode body =
                embed(node, RelOptUtil.InputFinder.bits(node), /* conditional= */ false, operands);
        LogicalType type = typeOf(node);
        return new Expression.Generated(
                CalcCodeGenerator$.MODULE$.generateFunction(
                        RowType.of(
                                operands.stream()
                                        .map(ExpressionTranslator::typeOf)
                                        .toArray(LogicalType[]::new)),
                        "ChunkwiseExpression",
                        RowType.of(type),
                        GenericRowData.class,
                        JavaScalaConversionUtil.toScala(List.of(body)),
                        Option.empty(),
                        context.getTableConfig(),
                        context.getClassLoader()),
                operands.stream().map(this::translate).toList(),
                type);
    }

    /**
     * The call with some of its parts replaced by fields of a row. A part becomes a field if it
     * reads fewer columns than the whole, because it may then be computed far less often.
     */
    private RexNode embed(
            RexNode node, ImmutableBitSet columns, boolean conditional, List<RexNode> fields) {
        ImmutableBitSet own = RelOptUtil.InputFinder.bits(node);
        if (own.isEmpty()) {
            return node;
        }
        if (node instanceof RexFieldAccess access) {
            return rex.makeFieldAccess(
                    embed(access.getReferenceExpr(), columns, conditional, fields),
                    access.getField().getIndex());
        }
        if (node instanceof RexCall call
                && (conditional || own.equals(columns) || call.getType().isStruct())) {
            boolean inner = conditional || CONDITIONAL.contains(NativeCalls.builtInName(call));
            return call.clone(
                    call.getType(),
                    call.getOperands().stream()
                            .map(operand -> embed(operand, columns, inner, fields))
                            .toList());
        }
        if (!fields.contains(node)) {
            fields.add(node);
        }
        return new RexInputRef(fields.indexOf(node), node.getType());
    }
}
