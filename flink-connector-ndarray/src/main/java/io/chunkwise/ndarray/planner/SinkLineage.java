package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.sink.table.ColumnLineage;
import io.chunkwise.ndarray.sink.table.NdArrayTableSink;
import io.chunkwise.ndarray.table.NdArrayTableSource;
import io.chunkwise.planner.rules.SinkNodes;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.planner.plan.nodes.calcite.LogicalSink;
import org.apache.flink.table.planner.plan.schema.IntermediateRelTable;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Correlate;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.SetOp;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexOver;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeUtil;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Tells the Zarr sink where each of its columns comes from. It sees the plan as it was written,
 * before any rule has merged or replaced the scans.
 */
@Internal
public final class SinkLineage implements UnaryOperator<RelNode> {

    @Override
    public RelNode apply(RelNode root) {
        if (!(root instanceof LogicalSink sink
                && sink.tableSink() instanceof NdArrayTableSink table)) {
            return root;
        }
        RelNode query = sink.getInput();
        List<ColumnLineage> columns =
                IntStream.range(0, query.getRowType().getFieldCount())
                        .mapToObj(field -> ofField(query, field))
                        .toList();
        NdArrayTableSink informed = table.withLineage(columns, allowsBlocks(query));
        return SinkNodes.copyWith(sink, query, informed, informed.lineageOptions());
    }

    private static boolean allowsBlocks(RelNode node) {
        if (node instanceof TableScan scan) {
            return scan.getTable() instanceof TableSourceTable table
                    && table.tableSource() instanceof NdArrayTableSource source
                    && source.canAnalyse();
        }
        return !node.getInputs().isEmpty()
                && node.getInputs().stream().allMatch(SinkLineage::allowsBlocks);
    }

    private static ColumnLineage ofField(RelNode node, int field) {
        List<RelNode> inputs = node.getInputs();
        String name = node.getRowType().getFieldNames().get(field);
        if (node instanceof TableScan scan) {
            // A part of the plan that several statements share has been optimized already.
            if (scan.getTable() instanceof IntermediateRelTable shared) {
                return ofField(shared.relNode(), field);
            }
            return scan.getTable() instanceof TableSourceTable table
                            && table.tableSource() instanceof NdArrayTableSource source
                    ? ColumnLineage.of(source.survey(), name)
                    : ColumnLineage.UNKNOWN;
        }
        if (node instanceof Project project) {
            return of(project.getProjects().get(field), inputs.get(0));
        }
        if (node instanceof Calc calc) {
            return of(
                    calc.getProgram().expandLocalRef(calc.getProgram().getProjectList().get(field)),
                    inputs.get(0));
        }
        if (node instanceof Aggregate aggregate) {
            return field < aggregate.getGroupCount()
                    ? ofField(inputs.get(0), aggregate.getGroupSet().nth(field)).asGroupKey()
                    : ColumnLineage.UNKNOWN;
        }
        if (node instanceof SetOp) {
            return ColumnLineage.oneOf(
                    inputs.stream().map(input -> ofField(input, field)).toList());
        }
        if (node instanceof Join || node instanceof Correlate) {
            int left = inputs.get(0).getRowType().getFieldCount();
            return field < left
                    ? ofField(inputs.get(0), field)
                    : ofField(inputs.get(1), field - left);
        }
        // Filters, sorts, windows and the like pass their input's fields on.
        int passed =
                inputs.size() == 1 ? inputs.get(0).getRowType().getFieldNames().indexOf(name) : -1;
        return passed < 0 ? ColumnLineage.UNKNOWN : ofField(inputs.get(0), passed);
    }

    private static ColumnLineage of(RexNode expression, RelNode input) {
        if (expression instanceof RexInputRef field) {
            return ofField(input, field.getIndex());
        }
        if (expression instanceof RexLiteral) {
            return ColumnLineage.computedFrom(List.of());
        }
        if (!(expression instanceof RexCall call)
                || call instanceof RexOver
                || call instanceof RexSubQuery) {
            return ColumnLineage.UNKNOWN;
        }
        if (call.isA(SqlKind.CAST)
                && keepsMeaning(call.getOperands().get(0).getType(), call.getType())) {
            return of(call.getOperands().get(0), input);
        }
        return ColumnLineage.computedFrom(
                call.getOperands().stream()
                        .filter(operand -> !RexUtil.isConstant(operand))
                        .map(operand -> of(operand, input))
                        .toList());
    }

    /**
     * Flink casts each column to the sink's type, and a temperature that is cast to FLOAT is still
     * a temperature.
     */
    private static boolean keepsMeaning(RelDataType from, RelDataType to) {
        return (SqlTypeUtil.isNumeric(from) && SqlTypeUtil.isNumeric(to))
                || (SqlTypeUtil.isCharacter(from)
                        && SqlTypeUtil.isCharacter(to)
                        && to.getPrecision() >= from.getPrecision())
                || (!SqlTypeUtil.isCharacter(from) && from.getSqlTypeName() == to.getSqlTypeName());
    }
}
