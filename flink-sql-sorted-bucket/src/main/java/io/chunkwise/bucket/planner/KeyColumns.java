package io.chunkwise.bucket.planner;

import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarCharType;

import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Where the bucket key is in a step's output. Both lists have a set of columns for each column of
 * the key.
 *
 * @param exact the columns that equal the key in every row
 * @param padded the exact columns, and also the key columns that an outer join may have made NULL.
 *     Rows cannot be grouped by the latter, but an equality with them still holds only within one
 *     key.
 */
record KeyColumns(List<Set<Integer>> exact, List<Set<Integer>> padded) {

    /**
     * @param columns the position of each column of the key, or -1 if it is not read
     */
    static KeyColumns of(List<Integer> columns) {
        List<Set<Integer>> sets =
                columns.stream()
                        .map(column -> column < 0 ? Set.<Integer>of() : Set.of(column))
                        .toList();
        return new KeyColumns(sets, sets);
    }

    int size() {
        return exact.size();
    }

    /** Whether some column of the key is not in the output at all. */
    boolean lacksAColumn() {
        return padded.stream().anyMatch(Set::isEmpty);
    }

    /** Whether the column equals one of the key's columns in every row. */
    boolean includes(int column) {
        return exact.stream().anyMatch(columns -> columns.contains(column));
    }

    /** The key's columns after a union with another input. */
    KeyColumns intersect(KeyColumns other) {
        return new KeyColumns(shared(exact, other.exact), shared(padded, other.padded));
    }

    /**
     * The key's columns in another input, given for each column here the columns there that equal
     * it.
     */
    KeyColumns mapToEqualColumns(IntFunction<Stream<Integer>> equalColumns) {
        Function<Set<Integer>, Set<Integer>> translate =
                columns ->
                        columns.stream().flatMap(equalColumns::apply).collect(Collectors.toSet());
        return new KeyColumns(
                exact.stream().map(translate).toList(), padded.stream().map(translate).toList());
    }

    private static List<Set<Integer>> shared(List<Set<Integer>> one, List<Set<Integer>> other) {
        return IntStream.range(0, one.size())
                .mapToObj(
                        part ->
                                one.get(part).stream()
                                        .filter(other.get(part)::contains)
                                        .collect(Collectors.toSet()))
                .toList();
    }

    /** The key's columns after projections that each make one output row of an input row. */
    KeyColumns project(List<List<RexNode>> projections) {
        List<Set<Integer>> newExact = new ArrayList<>();
        List<Set<Integer>> newPadded = new ArrayList<>();
        for (int part = 0; part < size(); part++) {
            Set<Integer> sure = exact.get(part);
            Set<Integer> unsure = padded.get(part);
            newExact.add(outputs(projections, value -> isKey(value, sure, unsure)));
            newPadded.add(outputs(projections, value -> isKey(value, unsure, unsure)));
        }
        return new KeyColumns(newExact, newPadded);
    }

    /** The key's columns after a join that puts the right side's columns at an offset. */
    KeyColumns join(KeyColumns right, int offset, JoinRelType type) {
        if (!type.projectsRight()) {
            return this;
        }
        List<Set<Integer>> newExact = new ArrayList<>();
        List<Set<Integer>> newPadded = new ArrayList<>();
        for (int part = 0; part < size(); part++) {
            newExact.add(
                    union(
                            type.generatesNullsOnLeft() ? Set.of() : exact.get(part),
                            type.generatesNullsOnRight() ? Set.of() : right.exact.get(part),
                            offset));
            newPadded.add(union(padded.get(part), right.padded.get(part), offset));
        }
        return new KeyColumns(newExact, newPadded);
    }

    private static Set<Integer> union(Set<Integer> left, Set<Integer> right, int offset) {
        return Stream.concat(left.stream(), right.stream().map(column -> column + offset))
                .collect(Collectors.toSet());
    }

    private static Set<Integer> outputs(List<List<RexNode>> projections, Predicate<RexNode> test) {
        return IntStream.range(0, projections.get(0).size())
                .filter(
                        column ->
                                projections.stream()
                                        .allMatch(projection -> test.test(projection.get(column))))
                .boxed()
                .collect(Collectors.toSet());
    }

    private static boolean isKey(RexNode value, Set<Integer> wanted, Set<Integer> padded) {
        if (value instanceof RexInputRef column) {
            return wanted.contains(column.getIndex());
        }
        if (!(value instanceof RexCall call)
                || !call.getOperands().stream().allMatch(operand -> keepsValue(operand, call))) {
            return false;
        }
        // USING and NATURAL make a COALESCE of the two sides' keys.
        return (call.isA(SqlKind.CAST) || call.getOperator().getName().equalsIgnoreCase("COALESCE"))
                && call.getOperands().stream().allMatch(operand -> isKey(operand, padded, padded))
                && call.getOperands().stream().anyMatch(operand -> isKey(operand, wanted, padded));
    }

    private static boolean keepsValue(RexNode from, RexNode to) {
        if (!(from instanceof RexInputRef || from instanceof RexCall)) {
            return false;
        }
        LogicalType source = FlinkTypeFactory.toLogicalType(from.getType()).copy(true);
        LogicalType target = FlinkTypeFactory.toLogicalType(to.getType()).copy(true);
        return source.equals(target)
                || (source instanceof VarCharType narrow
                        && target instanceof VarCharType wide
                        && wide.getLength() >= narrow.getLength());
    }
}
