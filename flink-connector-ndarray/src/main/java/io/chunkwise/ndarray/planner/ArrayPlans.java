package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.table.NdArrayTableSource;

import org.apache.flink.table.planner.plan.schema.IntermediateRelTable;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.type.SqlTypeName;

import java.util.List;
import java.util.function.UnaryOperator;

/** What the rewrites of plans over arrays share. */
final class ArrayPlans {

    private ArrayPlans() {}

    /** Applies a rule to each node above an array's scan, from the bottom up. */
    static RelNode rewrite(RelNode node, UnaryOperator<RelNode> rule) {
        if (!readsArrays(node)) {
            return node;
        }
        List<RelNode> inputs =
                node.getInputs().stream().map(input -> rewrite(input, rule)).toList();
        return rule.apply(
                inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs));
    }

    static boolean readsArrays(RelNode node) {
        if (node.getTable() instanceof IntermediateRelTable shared) {
            return readsArrays(shared.relNode());
        }
        return (node.getTable() instanceof TableSourceTable table
                        && table.tableSource() instanceof NdArrayTableSource)
                || node.getInputs().stream().anyMatch(ArrayPlans::readsArrays);
    }

    static RexNode cast(RexBuilder rex, RexNode value, SqlTypeName type) {
        return rex.makeCast(retyped(rex, value.getType(), type), value);
    }

    static RelDataType retyped(RexBuilder rex, RelDataType type, SqlTypeName name) {
        return rex.getTypeFactory()
                .createTypeWithNullability(
                        rex.getTypeFactory().createSqlType(name), type.isNullable());
    }
}
