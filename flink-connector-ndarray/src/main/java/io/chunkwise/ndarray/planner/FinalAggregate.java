package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.reduce.Reduction;

import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;

import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.sql.SqlAggFunction;
import org.apache.calcite.util.ImmutableBitSet;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The nodes that merge partial rows into the rows of the original aggregate. */
final class FinalAggregate {

    private final Aggregate original;
    private final RelNode partials;
    private final RexBuilder rex;
    private final List<AggregateCall> merges = new ArrayList<>();

    private FinalAggregate(Aggregate original, RelNode partials) {
        this.original = original;
        this.partials = partials;
        this.rex = original.getCluster().getRexBuilder();
    }

    static RelNode over(RelNode partials, Aggregate original, PushedAggregate pushed) {
        return new FinalAggregate(original, partials).build(pushed);
    }

    private RelNode build(PushedAggregate pushed) {
        int keys = original.getGroupCount();
        List<RexNode> results = new ArrayList<>();
        for (int key = 0; key < keys; key++) {
            results.add(rex.makeInputRef(partials, key));
        }
        for (int call = 0; call < original.getAggCallList().size(); call++) {
            results.add(
                    result(
                            original.getAggCallList().get(call),
                            pushed.measures().get(call),
                            pushed.firstFields().get(call)));
        }
        for (int field = 0; field < results.size(); field++) {
            RelDataType type = original.getRowType().getFieldList().get(field).getType();
            if (!results.get(field).getType().equals(type)) {
                results.set(field, rex.makeAbstractCast(type, results.get(field), false));
            }
        }
        ImmutableBitSet groups = ImmutableBitSet.range(keys);
        RelNode merged =
                FlinkLogicalAggregate.create(
                        partials, groups, List.of(groups), merges, original.getHints());
        RexProgram program =
                RexProgram.create(merged.getRowType(), results, null, original.getRowType(), rex);
        // Flink refuses a calc that only renames, so the merges take the original's names instead.
        return program.isTrivial()
                ? FlinkLogicalAggregate.create(
                        partials, groups, List.of(groups), renamed(), original.getHints())
                : FlinkLogicalCalc.create(merged, program);
    }

    private RexNode result(AggregateCall call, Reduction.Measure measure, int count) {
        int sum = count + 1;
        int min = count + (measure.sum() ? 2 : 1);
        return switch (call.getAggregation().getKind()) {
            case COUNT -> merge(FlinkSqlOperatorTable.SUM0, count);
            case SUM -> merge(FlinkSqlOperatorTable.SUM, sum);
            case SUM0 -> merge(FlinkSqlOperatorTable.SUM0, sum);
            case MIN -> merge(FlinkSqlOperatorTable.MIN, min);
            case MAX -> merge(FlinkSqlOperatorTable.MAX, min + 1);
            // The sum of no values is NULL, so nothing is divided by 0.
            default ->
                    rex.makeCall(
                            FlinkSqlOperatorTable.DIVIDE,
                            merge(FlinkSqlOperatorTable.SUM, sum),
                            merge(FlinkSqlOperatorTable.SUM0, count));
        };
    }

    @SuppressWarnings("NullAway") // Calcite infers what is null.
    private RexNode merge(SqlAggFunction function, int field) {
        int keys = original.getGroupCount();
        AggregateCall call =
                AggregateCall.create(
                        function,
                        false,
                        false,
                        false,
                        List.of(),
                        List.of(field),
                        -1,
                        null,
                        RelCollations.EMPTY,
                        keys,
                        partials,
                        null,
                        null);
        if (!merges.contains(call)) {
            merges.add(call);
        }
        return new RexInputRef(keys + merges.indexOf(call), call.getType());
    }

    private List<AggregateCall> renamed() {
        List<String> names = original.getRowType().getFieldNames();
        return IntStream.range(0, merges.size())
                .mapToObj(
                        call ->
                                merges.get(call)
                                        .withName(names.get(original.getGroupCount() + call)))
                .toList();
    }
}
