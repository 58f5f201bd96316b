package io.chunkwise.ndarray.planner;

import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Operation;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.planner.rules.StepInput;

import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;

import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.type.SqlTypeUtil;

import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;

/**
 * Makes -0.0 and 0.0 one key. Flink hashes floats by their bits, so that {@code CEIL(-0.5)} and
 * {@code CEIL(0.0)} would be two bins of a histogram, and a join of two grids could lose the
 * equator. A coordinate that is grouped by is left as it is stored, because other plans rely on
 * finding it among the keys.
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
     * For an aggregate by rows.
     *
     * @param original the aggregate as Flink planned it, whose keys can be traced to their tables
     * @param aggregate the same aggregate, above its rewritten input
     */
    static Aggregate unify(Aggregate original, Aggregate aggregate) {
        RexBuilder rex = aggregate.getCluster().getRexBuilder();
        RelNode input = aggregate.getInput();
        List<RexNode> columns = List.copyOf(rex.identityProjects(input.getRowType()));
        List<RexNode> fields = new ArrayList<>(columns);
        for (int field : aggregate.getGroupSet()) {
            RexNode key = columns.get(field);
            if (SqlTypeUtil.isApproximateNumeric(key.getType()) && !isCoordinate(key, original)) {
                fields.set(field, withOneZero(rex, key));
            }
        }
        if (fields.equals(columns)) {
            return aggregate;
        }
        RexProgram program =
                RexProgram.create(input.getRowType(), fields, null, input.getRowType(), rex);
        return (Aggregate)
                aggregate.copy(
                        aggregate.getTraitSet(), List.of(FlinkLogicalCalc.create(input, program)));
    }

    /** For a join by rows. It compares copies of its float keys, so its rows keep their values. */
    static RelNode unify(Join join) {
        List<Integer> leftKeys = new ArrayList<>();
        List<Integer> rightKeys = new ArrayList<>();
        RelOptUtil.splitJoinCondition(
                join.getLeft(),
                join.getRight(),
                join.getCondition(),
                leftKeys,
                rightKeys,
                new ArrayList<>());
        KeyedInput left = KeyedInput.of(join.getLeft(), leftKeys, 0);
        KeyedInput right =
                KeyedInput.of(join.getRight(), rightKeys, left.node().getRowType().getFieldCount());
        if (left.compared().equals(left.fields()) || StepInput.isLookup(join.getRight())) {
            return join;
        }
        RelNode joined =
                join.copy(
                        join.getTraitSet(),
                        Chain.substitute(
                                join.getCondition(),
                                Chain.concat(left.compared(), right.compared())),
                        left.node(),
                        right.node(),
                        join.getJoinType(),
                        join.isSemiJoinDone());
        RexBuilder rex = join.getCluster().getRexBuilder();
        List<RexInputRef> fields =
                Chain.concat(left.fields(), right.fields()).stream()
                        .limit(join.getRowType().getFieldCount())
                        .map(field -> rex.makeInputRef(joined, ((RexInputRef) field).getIndex()))
                        .toList();
        return FlinkLogicalCalc.create(
                joined,
                RexProgram.create(joined.getRowType(), fields, null, join.getRowType(), rex));
    }

    /**
     * An input of a join, followed by a copy of each float key.
     *
     * @param fields the input's own fields, as the join's condition numbers them
     * @param compared the same, with the copies in place of the float keys
     */
    private record KeyedInput(RelNode node, List<RexNode> fields, List<RexNode> compared) {

        static KeyedInput of(RelNode input, List<Integer> keys, int firstField) {
            RexBuilder rex = input.getCluster().getRexBuilder();
            List<RexNode> columns = new ArrayList<>(rex.identityProjects(input.getRowType()));
            List<String> names = new ArrayList<>(input.getRowType().getFieldNames());
            List<RexNode> fields = RexUtil.shift(columns, firstField);
            List<RexNode> compared = new ArrayList<>(fields);
            for (int key : new TreeSet<>(keys)) {
                RexNode value = columns.get(key);
                if (SqlTypeUtil.isApproximateNumeric(value.getType())) {
                    compared.set(
                            key, rex.makeInputRef(value.getType(), firstField + columns.size()));
                    names.add("joinKey$" + (firstField + columns.size()));
                    columns.add(withOneZero(rex, value));
                }
            }
            return new KeyedInput(
                    FlinkLogicalCalc.create(
                            input,
                            RexProgram.create(input.getRowType(), columns, null, names, rex)),
                    fields,
                    compared);
        }
    }

    /**
     * The float with 0.0 for -0.0. Calcite would drop an addition of zero, so this asks for
     * equality.
     */
    static RexNode withOneZero(RexBuilder rex, RexNode key) {
        RexNode zero = rex.makeZeroLiteral(key.getType());
        RexNode isZero = rex.makeCall(FlinkSqlOperatorTable.EQUALS, key, zero);
        return rex.makeCall(key.getType(), FlinkSqlOperatorTable.CASE, List.of(isZero, zero, key));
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
