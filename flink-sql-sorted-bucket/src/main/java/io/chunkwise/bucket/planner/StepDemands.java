package io.chunkwise.bucket.planner;

import io.chunkwise.bucket.BucketTable;

import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * What the steps above ask of a step's rows.
 *
 * @param leader the table whose key order all tables follow; null if any order will do
 * @param lookups a row may be left out if any of these lookups finds nothing for it
 */
record StepDemands(@Nullable BucketTable leader, List<Lookup> lookups) {

    /** A value of each row that a join above looks for in a field of a broadcast table. */
    record Lookup(RexNode value, int input, int field) {}

    /**
     * The demands on a step's input.
     *
     * @param columns gives one of the step's columns in terms of that input, or null if it cannot.
     *     A lookup that needs a column for which it gives null is not passed on.
     */
    StepDemands forInput(IntFunction<@Nullable RexNode> columns) {
        RexShuttle substitution =
                new RexShuttle() {
                    @Override
                    public RexNode visitInputRef(RexInputRef column) {
                        return requireNonNull(columns.apply(column.getIndex()));
                    }
                };
        return new StepDemands(
                leader,
                lookups.stream()
                        .filter(
                                lookup ->
                                        RelOptUtil.InputFinder.bits(lookup.value).asList().stream()
                                                .allMatch(column -> columns.apply(column) != null))
                        .map(
                                lookup ->
                                        new Lookup(
                                                lookup.value.accept(substitution),
                                                lookup.input,
                                                lookup.field))
                        .toList());
    }

    StepDemands plusLookups(List<Lookup> more) {
        return new StepDemands(
                leader, Stream.concat(lookups.stream(), more.stream()).distinct().toList());
    }
}
