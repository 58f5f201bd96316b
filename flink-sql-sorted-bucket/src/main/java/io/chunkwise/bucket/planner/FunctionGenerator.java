package io.chunkwise.bucket.planner;

import io.chunkwise.planner.rules.ExpressionTranslator;

import org.apache.flink.table.planner.calcite.FlinkContext;
import org.apache.flink.table.planner.calcite.FlinkRelBuilder;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.codegen.CodeGeneratorContext;
import org.apache.flink.table.planner.codegen.agg.AggsHandlerCodeGenerator;
import org.apache.flink.table.planner.codegen.over.MultiFieldRangeBoundComparatorCodeGenerator;
import org.apache.flink.table.planner.codegen.over.RangeBoundComparatorCodeGenerator;
import org.apache.flink.table.planner.functions.aggfunctions.SizeBasedWindowFunction;
import org.apache.flink.table.planner.plan.nodes.exec.spec.SortSpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalOverAggregate;
import org.apache.flink.table.planner.plan.utils.AggregateInfoList;
import org.apache.flink.table.planner.plan.utils.AggregateUtil;
import org.apache.flink.table.planner.plan.utils.OverAggregateUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.runtime.generated.GeneratedAggsHandleFunction;
import org.apache.flink.table.runtime.generated.GeneratedRecordComparator;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rex.RexWindowBound;

import java.util.List;
import java.util.stream.Stream;

/**
 * Has Flink generate the aggregates that the reader runs, so that they give the same results as in
 * Flink's own operators.
 */
final class FunctionGenerator {

    private FunctionGenerator() {}

    static RowType rowType(RelNode node) {
        return FlinkTypeFactory.toLogicalRowType(node.getRowType());
    }

    static GeneratedAggsHandleFunction aggregates(RelNode input, List<AggregateCall> calls) {
        AggregateInfoList functions =
                AggregateUtil.transformToBatchAggregateInfoList(
                        ShortcutUtils.unwrapTypeFactory(input),
                        rowType(input),
                        JavaScalaConversionUtil.toScala(calls),
                        null,
                        null);
        return handlers(input).generateAggsHandler("BucketAggregates", functions);
    }

    /**
     * @param retracts whether the function must also take rows out again
     */
    static GeneratedAggsHandleFunction windowFunction(
            FlinkLogicalOverAggregate window,
            AggregateCall call,
            SortSpec order,
            boolean retracts) {
        // A call refers to the window's constants as if they were columns after the input's.
        Stream<LogicalType> arguments =
                Stream.concat(
                        rowType(window.getInput()).getChildren().stream(),
                        window.constants.stream().map(ExpressionTranslator::typeOf));
        AggregateInfoList functions =
                AggregateUtil.transformToBatchAggregateInfoList(
                        ShortcutUtils.unwrapTypeFactory(window),
                        RowType.of(arguments.toArray(LogicalType[]::new)),
                        JavaScalaConversionUtil.toScala(List.of(call)),
                        new boolean[] {retracts},
                        order.getFieldIndices());
        AggsHandlerCodeGenerator handlers =
                handlers(window.getInput())
                        .withConstants(
                                JavaScalaConversionUtil.toScala(List.copyOf(window.constants)));
        if (retracts) {
            handlers.needRetract();
        }
        if (functions.aggInfos()[0].function() instanceof SizeBasedWindowFunction) {
            handlers.needWindowSize();
        }
        return handlers.generateAggsHandler("BucketWindow", functions);
    }

    /** Compares a row with one end of the current row's RANGE frame. */
    static GeneratedRecordComparator rangeBound(
            FlinkLogicalOverAggregate window,
            RexWindowBound bound,
            SortSpec order,
            boolean isLower) {
        FlinkContext context = ShortcutUtils.unwrapContext(window);
        RowType type = rowType(window.getInput());
        if (bound.isCurrentRow()) {
            return new MultiFieldRangeBoundComparatorCodeGenerator(
                            context.getTableConfig(),
                            context.getClassLoader(),
                            type,
                            order,
                            isLower)
                    .generateBoundComparator("BucketPeers");
        }
        int column = order.getFieldIndices()[0];
        return new RangeBoundComparatorCodeGenerator(
                        relBuilder(window),
                        context.getTableConfig(),
                        context.getClassLoader(),
                        type,
                        OverAggregateUtil.getBoundary(window, bound),
                        column,
                        type.getTypeAt(column),
                        order.getAscendingOrders()[0],
                        isLower)
                .generateBoundComparator("BucketRange");
    }

    private static AggsHandlerCodeGenerator handlers(RelNode input) {
        FlinkContext context = ShortcutUtils.unwrapContext(input);
        // Input rows are reused, so an accumulator must copy what it keeps.
        boolean copyInput = true;
        return new AggsHandlerCodeGenerator(
                        new CodeGeneratorContext(
                                context.getTableConfig(), context.getClassLoader()),
                        relBuilder(input),
                        JavaScalaConversionUtil.toScala(rowType(input).getChildren()),
                        copyInput)
                .needAccumulate();
    }

    @SuppressWarnings("NullAway") // Building expressions needs no schema.
    private static FlinkRelBuilder relBuilder(RelNode node) {
        return FlinkRelBuilder.of(node.getCluster(), null);
    }
}
