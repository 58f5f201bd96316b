package io.chunkwise.ndarray.planner;

import io.chunkwise.expression.plan.Step;
import io.chunkwise.ndarray.scan.AlignedTable;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.table.NdArrayTableSource;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.ExpressionTranslator;

import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.utils.FlinkRexUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;

import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/**
 * A scan and the calcs and joins above it, as steps on its blocks. Its expressions refer to the
 * plan's columns: first those of the scan, and then those of each joined table.
 *
 * @param tree the nodes that the chain stands for, with a {@link StepInput} for each small table
 * @param names the names of the plan's columns
 * @param fields an expression for each field of the tree's rows
 * @param filters conditions that apply after the steps
 * @param descriptions the descriptions of the steps and aligned joins, for EXPLAIN
 */
record Chain(
        FlinkLogicalTableSourceScan scan,
        RelNode tree,
        List<String> names,
        List<RexNode> fields,
        List<RexNode> filters,
        List<Step> steps,
        List<AlignedTable> alignedTables,
        List<String> descriptions) {
    static Chain of(FlinkLogicalTableSourceScan scan) {
        List<RexNode> fields =
                List.copyOf(scan.getCluster().getRexBuilder().identityProjects(scan.getRowType()));
        return new Chain(
                scan,
                scan,
                scan.getRowType().getFieldNames(),
                fields,
                List.of(),
                List.of(),
                List.of(),
                List.of());
    }

    static <T> List<T> concat(List<? extends T> first, List<? extends T> second) {
        return Stream.<T>concat(first.stream(), second.stream()).toList();
    }

    NdArrayTableSource source() {
        return (NdArrayTableSource) scan.tableSource();
    }

    RexBuilder rex() {
        return scan.getCluster().getRexBuilder();
    }

    /** The scan's own columns in one of its datasets. */
    List<Column> columnsIn(Grid grid) {
        ScanSpec spec = source().spec();
        return spec.readColumns().stream().map(grid.withMetadata(spec.metadata())::column).toList();
    }

    /**
     * Whether a column of the plan is the scan's own, and passes a test in every dataset that was
     * opened.
     */
    boolean isScanColumnThat(int column, BiPredicate<Grid, Column> test) {
        return column < scan.getRowType().getFieldCount()
                && source().survey().grids().stream()
                        .allMatch(grid -> test.test(grid, columnsIn(grid).get(column)));
    }

    /**
     * Whether a column of the plan is a <i>label</i>: a column of the scan that is a coordinate, or
     * that lacks some of the grid's dimensions.
     */
    boolean isLabel(int number) {
        return isScanColumnThat(
                number,
                (grid, column) ->
                        column.origin().isCoordinate()
                                || column.dimensions().size() < grid.dimensions().size());
    }

    boolean hasJoins() {
        return !steps.isEmpty() || !alignedTables.isEmpty();
    }

    /** The row types of the small tables, in the order of their joins. */
    List<RowType> smallTableTypes() {
        return steps.stream()
                .filter(Step.Join.class::isInstance)
                .map(step -> ((Step.Join) step).table())
                .toList();
    }

    /** Replaces each reference to a field in the expression with that field's own expression. */
    static RexNode substitute(RexNode expression, List<RexNode> fields) {
        return expression.accept(
                new RexShuttle() {
                    @Override
                    public RexNode visitInputRef(RexInputRef field) {
                        return fields.get(field.getIndex());
                    }
                });
    }

    Chain withCalc(Calc calc) throws DeclinedException {
        RexProgram program = calc.getProgram();
        List<RexNode> projection = program.expandList(program.getProjectList());
        List<RexNode> conditions =
                program.getCondition() == null
                        ? List.of()
                        : List.of(program.expandLocalRef(program.getCondition()));
        for (RexNode expression : concat(projection, conditions)) {
            ExpressionTranslator.requirePure(expression);
        }
        return new Chain(
                scan,
                calc.copy(calc.getTraitSet(), List.of(tree)),
                names,
                projection.stream().map(field -> substitute(field, fields)).toList(),
                concat(
                        filters,
                        conditions.stream()
                                .map(condition -> substitute(condition, fields))
                                .toList()),
                steps,
                alignedTables,
                descriptions);
    }

    /** This chain, with its filters turned into a last step. */
    Chain withFiltersAsStep(ExpressionTranslator translator) {
        if (filters.isEmpty()) {
            return this;
        }
        RexNode condition = conjunction(filters);
        return new Chain(
                scan,
                tree,
                names,
                fields,
                List.of(),
                concat(steps, List.of(new Step.Filter(translator.translate(condition)))),
                alignedTables,
                concat(descriptions, List.of("where=[" + describe(condition, names) + "]")));
    }

    /** The conditions joined by AND, in their order. */
    RexNode conjunction(List<RexNode> conditions) {
        return conditions.size() == 1
                ? conditions.get(0)
                : rex().makeCall(SqlStdOperatorTable.AND, conditions);
    }

    static String describe(RexNode expression, List<String> names) {
        return FlinkRexUtil.getExpressionString(expression, JavaScalaConversionUtil.toScala(names));
    }
}
