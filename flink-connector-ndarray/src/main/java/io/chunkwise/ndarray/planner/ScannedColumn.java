package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.table.NdArrayTableSource;

import org.apache.flink.table.planner.plan.schema.IntermediateRelTable;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.metadata.RelColumnOrigin;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.jspecify.annotations.Nullable;

import java.util.List;

/** The column of an ndarray table whose values an expression passes on, perhaps as doubles. */
record ScannedColumn(NdArrayTableSource source, String name) {
    /**
     * Returns null if the expression does not just pass on such a column.
     *
     * @param inputs the inputs of the node that contains the expression
     */
    static @Nullable ScannedColumn of(RexNode expression, List<RelNode> inputs) {
        boolean widened =
                expression.isA(SqlKind.CAST)
                        && expression.getType().getSqlTypeName() == SqlTypeName.DOUBLE;
        if (!((widened ? ((RexCall) expression).getOperands().get(0) : expression)
                instanceof RexInputRef reference)) {
            return null;
        }
        int field = reference.getIndex();
        for (RelNode input : inputs) {
            if (field < input.getRowType().getFieldCount()) {
                return of(input, field);
            }
            field -= input.getRowType().getFieldCount();
        }
        return null;
    }

    private static @Nullable ScannedColumn of(RelNode node, int field) {
        RelColumnOrigin origin = node.getCluster().getMetadataQuery().getColumnOrigin(node, field);
        if (origin == null || origin.isDerived()) {
            return null;
        }
        int column = origin.getOriginColumnOrdinal();
        // A part of the plan that several statements share has been optimized already.
        if (origin.getOriginTable() instanceof IntermediateRelTable shared) {
            return of(shared.relNode(), column);
        }
        return origin.getOriginTable() instanceof TableSourceTable table
                        && table.tableSource() instanceof NdArrayTableSource source
                ? new ScannedColumn(source, table.getRowType().getFieldNames().get(column))
                : null;
    }
}
