package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.function.FloatSortKey;

import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalSort;

import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;

import java.util.ArrayList;
import java.util.List;

/**
 * Gives NaN a place in ORDER BY, after all numbers. Flink's comparator finds NaN equal to every
 * number, so that one NaN among the first rows of a top-n keeps all better rows out.
 */
final class FloatSorts {

    private FloatSorts() {}

    /**
     * Replaces each key that may be NaN with its {@link FloatSortKey}. A stored column needs none,
     * since its NaN is read as NULL.
     *
     * @param original the sort as Flink planned it, whose columns can be traced to their tables
     * @param sort the same sort, above its rewritten input
     */
    static RelNode withTotalOrder(Sort original, Sort sort) {
        RexBuilder rex = sort.getCluster().getRexBuilder();
        RelNode input = sort.getInput();
        List<RexNode> columns = List.copyOf(rex.identityProjects(input.getRowType()));
        List<RexNode> withKeys = new ArrayList<>(columns);
        List<String> names = new ArrayList<>(input.getRowType().getFieldNames());
        List<RelFieldCollation> order = new ArrayList<>();
        for (RelFieldCollation key : sort.getCollation().getFieldCollations()) {
            RexNode value = columns.get(key.getFieldIndex());
            if (SqlTypeUtil.isApproximateNumeric(value.getType())
                    && ScannedColumn.of(value, original.getInputs()) == null) {
                order.add(key.withFieldIndex(withKeys.size()));
                names.add("sortKey$" + names.size());
                withKeys.add(
                        CallRewrite.call(
                                sort,
                                new FloatSortKey(),
                                ArrayPlans.cast(rex, value, SqlTypeName.DOUBLE)));
            } else {
                order.add(key);
            }
        }
        if (withKeys.size() == columns.size()) {
            return sort;
        }
        RelNode keyed =
                FlinkLogicalCalc.create(
                        input, RexProgram.create(input.getRowType(), withKeys, null, names, rex));
        RelNode sorted =
                FlinkLogicalSort.create(keyed, RelCollations.of(order), sort.offset, sort.fetch);
        return FlinkLogicalCalc.create(
                sorted,
                RexProgram.create(sorted.getRowType(), columns, null, sort.getRowType(), rex));
    }
}
