package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.reduce.Formula;
import io.chunkwise.ndarray.table.NdArrayTableSource;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.planner.calcite.FlinkContext;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.codegen.CalcCodeGenerator$;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlFunction;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.sql.SqlFunction;
import org.apache.calcite.sql.SqlOperator;
import scala.Option;

import java.util.List;

/** Expressions over the columns of one scan. */
record ScanExpressions(
        NdArrayTableSource source, RowType row, RexBuilder rex, FlinkContext context) {

    static LogicalType type(RelDataType type) {
        return FlinkTypeFactory.toLogicalType(type);
    }

    static List<Integer> inputs(RexNode expression) {
        return RelOptUtil.InputFinder.bits(expression).asList();
    }

    /** Whether it may be evaluated any number of times, outside an operator. */
    static boolean isPure(RexNode expression) {
        if (!(expression instanceof RexCall call)) {
            return expression instanceof RexInputRef || expression instanceof RexLiteral;
        }
        SqlOperator operator = call.getOperator();
        return operator.isDeterministic()
                && !operator.isDynamicFunction()
                && !(operator instanceof BridgingSqlFunction)
                && !(operator instanceof SqlFunction function
                        && function.getFunctionType().isUserDefined())
                && call.getOperands().stream().allMatch(ScanExpressions::isPure);
    }

    String column(int input) {
        return source.spec().readColumns().get(input);
    }

    /** Whether none of its columns is a variable with a value of its own in every cell. */
    boolean isOfLabels(RexNode expression) {
        return inputs(expression).stream().allMatch(input -> source.isLabel(column(input)));
    }

    Formula formula(RexNode expression) {
        List<Integer> inputs = inputs(expression);
        List<String> columns = inputs.stream().map(this::column).toList();
        LogicalType type = type(expression.getType());
        if (expression instanceof RexInputRef) {
            return new Formula(columns, type, null);
        }
        RexNode renumbered =
                expression.accept(
                        new RexShuttle() {
                            @Override
                            public RexNode visitInputRef(RexInputRef input) {
                                return new RexInputRef(
                                        inputs.indexOf(input.getIndex()), input.getType());
                            }
                        });
        return new Formula(
                columns,
                type,
                CalcCodeGenerator$.MODULE$.generateFunction(
                        RowType.of(inputs.stream().map(row::getTypeAt).toArray(LogicalType[]::new)),
                        "NdArrayFormula",
                        RowType.of(type),
                        GenericRowData.class,
                        JavaScalaConversionUtil.toScala(List.of(renumbered)),
                        Option.empty(),
                        context.getTableConfig(),
                        context.getClassLoader()));
    }
}
