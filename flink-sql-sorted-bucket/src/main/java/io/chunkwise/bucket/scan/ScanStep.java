package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.rows.AggregatedRows;
import io.chunkwise.bucket.rows.ComputedRows;
import io.chunkwise.bucket.rows.JoinShape;
import io.chunkwise.bucket.rows.JoinedRows;
import io.chunkwise.bucket.rows.KeyedRows;
import io.chunkwise.bucket.rows.RegroupedRows;
import io.chunkwise.bucket.rows.Workspace;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.dataview.PerKeyStateDataViewStore;
import org.apache.flink.table.runtime.generated.AggsHandleFunction;
import org.apache.flink.table.runtime.generated.GeneratedAggsHandleFunction;
import org.apache.flink.table.runtime.generated.GeneratedFunction;
import org.apache.flink.table.runtime.generated.GeneratedJoinCondition;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/** A step of a scan. All steps of one tree keep their rows in the order of the same key. */
@Internal
public sealed interface ScanStep extends Serializable
        permits TableRead, ScanStep.Compute, ScanStep.MergeJoin, ScanStep.GroupBy {

    RowType type();

    List<ScanStep> inputs();

    /** Whether it takes a share of the budget. */
    boolean holdsRows();

    KeyedRows open(SplitInput split) throws Exception;

    /** This step and all below it, from left to right. */
    default Stream<ScanStep> steps() {
        return Stream.concat(Stream.of(this), inputs().stream().flatMap(ScanStep::steps));
    }

    /** Filters and projections. Each function makes a row or none of each input row. */
    record Compute(
            ScanStep input,
            List<GeneratedFunction<FlatMapFunction<RowData, RowData>>> functions,
            RowType type)
            implements ScanStep {
        @Override
        public List<ScanStep> inputs() {
            return List.of(input);
        }

        @Override
        public boolean holdsRows() {
            return false;
        }

        @Override
        public KeyedRows open(SplitInput split) throws Exception {
            List<FlatMapFunction<RowData, RowData>> opened = new ArrayList<>();
            for (GeneratedFunction<FlatMapFunction<RowData, RowData>> function : functions) {
                opened.add(split.workspace().open(function));
            }
            return new ComputedRows(input.open(split), opened);
        }
    }

    /** Two floating-point columns that a join equates. Flink's hash join compares their bits. */
    record SameBits(int left, int right, boolean isDouble, boolean matchesNulls)
            implements BiPredicate<RowData, RowData>, Serializable {
        @Override
        public boolean test(RowData leftRow, RowData rightRow) {
            if (leftRow.isNullAt(left) || rightRow.isNullAt(right)) {
                return matchesNulls && leftRow.isNullAt(left) && rightRow.isNullAt(right);
            }
            return isDouble
                    ? Double.doubleToRawLongBits(leftRow.getDouble(left))
                            == Double.doubleToRawLongBits(rightRow.getDouble(right))
                    : Float.floatToRawIntBits(leftRow.getFloat(left))
                            == Float.floatToRawIntBits(rightRow.getFloat(right));
        }
    }

    /** A join on the key, with further conditions. */
    record MergeJoin(
            ScanStep left,
            ScanStep right,
            JoinShape shape,
            @Nullable GeneratedJoinCondition condition,
            List<SameBits> floats,
            RowType type)
            implements ScanStep {
        @Override
        public List<ScanStep> inputs() {
            return List.of(left, right);
        }

        @Override
        public boolean holdsRows() {
            return true;
        }

        @Override
        public KeyedRows open(SplitInput split) throws Exception {
            List<BiPredicate<RowData, RowData>> tests = new ArrayList<>(floats);
            if (condition != null) {
                tests.add(split.workspace().open(condition)::apply);
            }
            return new JoinedRows(
                    new JoinedRows.Side(left.open(split), left.type()),
                    new JoinedRows.Side(right.open(split), right.type()),
                    shape,
                    tests.stream().reduce(BiPredicate::and).orElse(null),
                    split.workspace());
        }
    }

    /**
     * An aggregate by the key, or by more.
     *
     * @param carried the input columns with which each result starts
     * @param finer the input columns that divide a key into groups; empty if each key is one
     */
    record GroupBy(
            ScanStep input,
            List<Integer> carried,
            List<Integer> finer,
            GeneratedAggsHandleFunction aggregates,
            RowType type)
            implements ScanStep {
        @Override
        public List<ScanStep> inputs() {
            return List.of(input);
        }

        @Override
        public boolean holdsRows() {
            return !finer.isEmpty();
        }

        @Override
        public KeyedRows open(SplitInput split) throws Exception {
            Workspace workspace = split.workspace();
            KeyedRows rows = input.open(split);
            if (!finer.isEmpty()) {
                rows = workspace.own(new RegroupedRows(rows, input.type(), finer, workspace));
            }
            AggsHandleFunction function =
                    aggregates.newInstance(workspace.functions().getUserCodeClassLoader());
            function.open(new PerKeyStateDataViewStore(workspace.functions()));
            workspace.<AutoCloseable>own(function::close);
            function.setAccumulators(function.createAccumulators());
            return new AggregatedRows(rows, input.type(), carried, finer, function);
        }
    }
}
