package io.chunkwise.ndarray.planner;

import io.chunkwise.planner.MergeExtremes;
import io.chunkwise.planner.rules.PartialAggregate;

import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;

import java.util.ArrayList;
import java.util.List;

/**
 * Makes MIN and MAX by rows give NaN only if all values are NaN, as they do on blocks. Flink's own
 * keep a NaN that comes first, so their result would depend on the order of the rows.
 */
final class FloatExtremes {

    private FloatExtremes() {}

    /**
     * @param original the aggregate as Flink planned it, whose columns can be traced to their
     *     tables
     * @param aggregate the same aggregate, above its rewritten input
     */
    static RelNode skippingNan(Aggregate original, Aggregate aggregate) {
        List<AggregateCall> calls =
                aggregate.getAggCallList().stream()
                        .map(call -> mayMeetNan(call, original) ? replace(call, aggregate) : call)
                        .toList();
        if (calls.equals(aggregate.getAggCallList())) {
            return aggregate;
        }
        RelNode replaced =
                aggregate.copy(
                        aggregate.getTraitSet(),
                        aggregate.getInput(),
                        aggregate.getGroupSet(),
                        aggregate.getGroupSets(),
                        calls);
        RexBuilder rex = aggregate.getCluster().getRexBuilder();
        List<RexNode> results = new ArrayList<>();
        for (RexNode result : rex.identityProjects(replaced.getRowType())) {
            RelDataType type = aggregate.getRowType().getFieldList().get(results.size()).getType();
            results.add(
                    result.getType().equals(type)
                            ? result
                            : rex.makeAbstractCast(type, result, /* safe= */ false));
        }
        RexProgram program =
                RexProgram.create(
                        replaced.getRowType(), results, null, aggregate.getRowType(), rex);
        return program.isTrivial() ? replaced : FlinkLogicalCalc.create(replaced, program);
    }

    /** A stored column has no NaN, since that is read as NULL. */
    private static boolean mayMeetNan(AggregateCall call, Aggregate aggregate) {
        SqlKind kind = call.getAggregation().getKind();
        RexBuilder rex = aggregate.getCluster().getRexBuilder();
        return (kind == SqlKind.MIN || kind == SqlKind.MAX)
                && SqlTypeUtil.isApproximateNumeric(call.getType())
                && ScannedColumn.of(
                                rex.makeInputRef(aggregate.getInput(), call.getArgList().get(0)),
                                aggregate.getInputs())
                        == null;
    }

    private static AggregateCall replace(AggregateCall call, Aggregate aggregate) {
        MergeExtremes function =
                call.getAggregation().getKind() == SqlKind.MIN
                        ? new MergeExtremes.Least()
                        : new MergeExtremes.Greatest();
        RelDataTypeFactory types = aggregate.getCluster().getTypeFactory();
        return AggregateCall.create(
                PartialAggregate.asSql(function, aggregate),
                /* distinct= */ false,
                call.isApproximate(),
                call.ignoreNulls(),
                call.rexList,
                call.getArgList(),
                call.filterArg,
                call.distinctKeys,
                call.collation,
                types.createTypeWithNullability(types.createSqlType(SqlTypeName.DOUBLE), true),
                call.getName());
    }
}
