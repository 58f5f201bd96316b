package io.chunkwise.bucket.planner;

import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.table.data.BoxedWrapperRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.BuiltInFunctionDefinition;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.functions.FunctionKind;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.table.functions.python.PythonFunction;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.codegen.CalcCodeGenerator$;
import org.apache.flink.table.planner.codegen.CodeGeneratorContext;
import org.apache.flink.table.planner.codegen.agg.AggsHandlerCodeGenerator;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlAggFunction;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlFunction;
import org.apache.flink.table.planner.functions.utils.AggSqlFunction;
import org.apache.flink.table.planner.functions.utils.ScalarSqlFunction;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalJoin;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.utils.AggregateInfoList;
import org.apache.flink.table.planner.plan.utils.AggregateUtil;
import org.apache.flink.table.planner.plan.utils.JoinUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.runtime.generated.GeneratedAggsHandleFunction;
import org.apache.flink.table.runtime.generated.GeneratedFunction;
import org.apache.flink.table.runtime.generated.GeneratedJoinCondition;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexVisitorImpl;
import org.apache.calcite.sql.SqlOperator;
import org.jspecify.annotations.Nullable;
import scala.Option;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * Has Flink generate the code that the reader runs, so that expressions mean what they always do.
 */
final class Generator {

    private final BatchOptimizeContext context;

    Generator(BatchOptimizeContext context) {
        this.context = context;
    }

    static RowType rowType(RelNode node) {
        return FlinkTypeFactory.toLogicalRowType(node.getRowType());
    }

    /** Declines functions that need more than a source can give them. */
    static void requirePortable(Collection<RexNode> expressions) throws Declined {
        List<SqlOperator> operators = new ArrayList<>();
        RexVisitorImpl<@Nullable Void> collector =
                new RexVisitorImpl<>(true) {
                    @Override
                    public @Nullable Void visitCall(RexCall call) {
                        operators.add(call.getOperator());
                        return super.visitCall(call);
                    }
                };
        expressions.forEach(expression -> expression.accept(collector));
        for (SqlOperator operator : operators) {
            requirePortable(operator);
        }
    }

    @SuppressWarnings("deprecation") // Deprecated kinds of function must be declined too.
    static void requirePortable(SqlOperator operator) throws Declined {
        FunctionDefinition function =
                operator instanceof BridgingSqlFunction scalar
                        ? scalar.getDefinition()
                        : operator instanceof BridgingSqlAggFunction aggregate
                                ? aggregate.getDefinition()
                                : null;
        boolean legacy =
                operator instanceof ScalarSqlFunction || operator instanceof AggSqlFunction;
        if (legacy || (function != null && !isPortable(function))) {
            throw new Declined(
                    "the function " + operator.getName() + " needs an operator of its own");
        }
    }

    GeneratedFunction<FlatMapFunction<RowData, RowData>> calc(
            RelNode node, List<RexNode> projection, @Nullable RexNode condition) {
        return CalcCodeGenerator$.MODULE$.generateFunction(
                rowType(node.getInput(0)),
                "BucketCalc",
                rowType(node),
                BoxedWrapperRowData.class,
                JavaScalaConversionUtil.toScala(projection),
                Option.apply(condition),
                context.getTableConfig(),
                context.getClassLoader());
    }

    GeneratedJoinCondition condition(FlinkLogicalJoin join, RexNode condition) {
        return JoinUtil.generateConditionFunction(
                context.getTableConfig(),
                context.getClassLoader(),
                condition,
                rowType(join.getLeft()),
                rowType(join.getRight()));
    }

    GeneratedAggsHandleFunction aggregates(RelNode input, List<AggregateCall> calls) {
        AggregateInfoList functions =
                AggregateUtil.transformToBatchAggregateInfoList(
                        ShortcutUtils.unwrapTypeFactory(input),
                        rowType(input),
                        JavaScalaConversionUtil.toScala(calls),
                        null,
                        null);
        // Input rows are reused, so an accumulator must copy what it keeps.
        boolean copyInput = true;
        return new AggsHandlerCodeGenerator(
                        new CodeGeneratorContext(
                                context.getTableConfig(), context.getClassLoader()),
                        context.getFlinkRelBuilder(),
                        JavaScalaConversionUtil.toScala(rowType(input).getChildren()),
                        copyInput)
                .needAccumulate()
                .generateAggsHandler("BucketAggregates", functions);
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
}
