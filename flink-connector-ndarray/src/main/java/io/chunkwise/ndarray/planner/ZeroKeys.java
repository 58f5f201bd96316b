package io.chunkwise.ndarray.planner;

import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Operation;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.ndarray.schema.Column;

import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.sql.type.SqlTypeUtil;

import java.util.ArrayList;
import java.util.List;

/**
 * Puts -0.0 and 0.0 into one group. Flink groups floats by their bits, so that {@code CEIL(-0.5)}
 * and {@code CEIL(0.0)} would be two bins of a histogram. A coordinate is left as it is stored,
 * because other plans rely on finding it among the keys.
 */
final class ZeroKeys {

    private ZeroKeys() {}

    /** For an aggregate on blocks. Adding 0.0 turns -0.0 into 0.0, and changes nothing else. */
    static Result.Partials unify(Result.Partials partials, Chain chain) {
        List<Expression> keys = new ArrayList<>();
        for (Expression key : partials.keys()) {
            boolean coordinate =
                    key instanceof Expression.Reference reference
                            && chain.isScanColumnThat(
                                    reference.column(),
                                    (grid, column) -> column.origin().isCoordinate());
            keys.add(
                    coordinate || Vector.Kind.of(key.type()) != Vector.Kind.DOUBLES
                            ? key
                            : Expression.Call.of(
                                    Operation.ADD,
                                    key.type(),
                                    key,
                                    new Expression.Constant(0.0, key.type())));
        }
        return new Result.Partials(List.copyOf(keys), partials.measures());
    }

    /**
     * For an aggregate by rows. Calcite would drop an addition of zero, so this asks for equality.
     *
     * @param original the aggregate as Flink planned it, whose keys can be traced to their tables
     * @param aggregate the same aggregate, above its rewritten input
     */
    static RelNode unify(Aggregate original, Aggregate aggregate) {
        RexBuilder rex = aggregate.getCluster().getRexBuilder();
        RelNode input = aggregate.getInput();
        List<RexNode> columns = List.copyOf(rex.identityProjects(input.getRowType()));
        List<RexNode> fields = new ArrayList<>(columns);
        for (int field : aggregate.getGroupSet()) {
            RexNode key = columns.get(field);
            if (SqlTypeUtil.isApproximateNumeric(key.getType()) && !isCoordinate(key, original)) {
                RexNode zero = rex.makeZeroLiteral(key.getType());
                RexNode isZero = rex.makeCall(FlinkSqlOperatorTable.EQUALS, key, zero);
                fields.set(
                        field,
                        rex.makeCall(
                                key.getType(),
                                FlinkSqlOperatorTable.CASE,
                                List.of(isZero, zero, key)));
            }
        }
        if (fields.equals(columns)) {
            return aggregate;
        }
        RexProgram program =
                RexProgram.create(input.getRowType(), fields, null, input.getRowType(), rex);
        return aggregate.copy(
                aggregate.getTraitSet(), List.of(FlinkLogicalCalc.create(input, program)));
    }

    private static boolean isCoordinate(RexNode key, Aggregate aggregate) {
        ScannedColumn scanned = ScannedColumn.of(key, aggregate.getInputs());
        return scanned != null
                && scanned.source().survey().grids().stream()
                        .allMatch(
                                grid -> {
                                    Column column = grid.find(scanned.name());
                                    return column != null && column.origin().isCoordinate();
                                });
    }
}
