package io.chunkwise.ndarray.planner;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexOver;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexWindow;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;

import static io.chunkwise.ndarray.planner.ArrayPlans.cast;
import static io.chunkwise.ndarray.planner.ArrayPlans.retyped;
import static io.chunkwise.ndarray.planner.ArrayPlans.rewrite;

/**
 * Makes sums and means of an array's columns accumulate in 64 bits, also where they run by rows.
 * Flink sums a FLOAT in 32 bits, which stalls after some millions of values. In an aggregate that
 * also has a variance, Flink turns a mean into such a sum, or into a sum of INTs that wraps around.
 */
final class WideSums {
    private WideSums() {}

    static RelNode widenAggregates(RelNode root) {
        return rewrite(root, node -> node instanceof Aggregate aggregate ? widen(aggregate) : node);
    }

    static RelNode widenWindows(RelNode root) {
        return rewrite(
                root,
                node ->
                        node instanceof Project
                                ? node.accept(new WindowSums(node.getCluster().getRexBuilder()))
                                : node);
    }

    private static RelNode widen(Aggregate aggregate) {
        RexBuilder rex = aggregate.getCluster().getRexBuilder();
        RelNode input = aggregate.getInput();
        List<RexNode> arguments = new ArrayList<>(rex.identityProjects(input.getRowType()));
        List<AggregateCall> calls = new ArrayList<>();
        for (AggregateCall call : aggregate.getAggCallList()) {
            SqlTypeName wide = wideType(call.getAggregation().getKind(), call.getType());
            if (wide == null) {
                calls.add(call);
                continue;
            }
            arguments.add(cast(rex, arguments.get(call.getArgList().get(0)), wide));
            calls.add(
                    AggregateCall.create(
                            call.getAggregation(),
                            call.isDistinct(),
                            call.isApproximate(),
                            call.ignoreNulls(),
                            call.rexList,
                            List.of(arguments.size() - 1),
                            call.filterArg,
                            call.distinctKeys,
                            call.collation,
                            retyped(rex, call.getType(), wide),
                            call.getName()));
        }
        if (calls.equals(aggregate.getAggCallList())) {
            return aggregate;
        }
        List<@Nullable String> names = new ArrayList<>(input.getRowType().getFieldNames());
        names.addAll(Collections.nCopies(arguments.size() - names.size(), null));
        RelNode widened =
                aggregate.copy(
                        aggregate.getTraitSet(),
                        LogicalProject.create(input, List.of(), arguments, names, Set.of()),
                        aggregate.getGroupSet(),
                        aggregate.getGroupSets(),
                        calls);
        List<RexNode> results =
                aggregate.getRowType().getFieldList().stream()
                        .map(
                                field ->
                                        rex.ensureType(
                                                field.getType(),
                                                rex.makeInputRef(widened, field.getIndex()),
                                                false))
                        .toList();
        return LogicalProject.create(widened, List.of(), results, aggregate.getRowType(), Set.of());
    }

    /** Null if the function needs no wider type. A sum of integers wraps alike in any width. */
    private static @Nullable SqlTypeName wideType(SqlKind function, RelDataType result) {
        return switch (result.getSqlTypeName()) {
            case FLOAT, REAL ->
                    function == SqlKind.SUM || function == SqlKind.SUM0 || function == SqlKind.AVG
                            ? SqlTypeName.DOUBLE
                            : null;
            case TINYINT, SMALLINT, INTEGER -> function == SqlKind.AVG ? SqlTypeName.BIGINT : null;
            default -> null;
        };
    }

    /** Widens the sums and means that have an OVER clause. */
    private static final class WindowSums extends RexShuttle {
        private final RexBuilder rex;

        WindowSums(RexBuilder rex) {
            this.rex = rex;
        }

        @Override
        public RexNode visitOver(RexOver over) {
            SqlTypeName wide = wideType(over.getKind(), over.getType());
            if (wide == null) {
                return over;
            }
            RexWindow window = over.getWindow();
            return rex.makeCast(
                    over.getType(),
                    rex.makeOver(
                            retyped(rex, over.getType(), wide),
                            over.getAggOperator(),
                            List.of(cast(rex, over.getOperands().get(0), wide)),
                            window.partitionKeys,
                            window.orderKeys,
                            window.getLowerBound(),
                            window.getUpperBound(),
                            window.isRows(),
                            true,
                            false,
                            over.isDistinct(),
                            over.ignoreNulls()));
        }
    }
}
