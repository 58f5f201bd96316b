package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.expression.plan.BatchPlan;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Operation;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.plan.Step;
import io.chunkwise.ndarray.scan.AlignedTable;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;
import io.chunkwise.ndarray.sink.zarr.SinkSpec;
import io.chunkwise.ndarray.source.reader.ReaderSettings;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * A query that the sink's own tasks run, block by block, in place of receiving its rows.
 *
 * @param sink the sink as {@link SinkSpec#fitted} to its store, since the keys are encoded in the
 *     store's types
 * @param scan without the query's analysis
 * @param aggregate the aggregate that is computed for each cell of the grid; null if each cell of
 *     the grid is one cell of the scan
 * @param values an expression for each of the sink's columns. They refer to the aggregate's partial
 *     result if there is one, and else to the scan.
 * @param condition what a cell of a {@link ScanPart} must satisfy to be a row; null if every cell
 *     is a row
 */
@Internal
public record BlockInput(
        SinkSpec sink,
        ScanSpec scan,
        List<AlignedTable> aligned,
        ReaderSettings settings,
        Result.@Nullable Partials aggregate,
        List<Expression> values,
        @Nullable Expression condition,
        List<ScanPart> parts)
        implements Serializable {

    /** The scan that computes these expressions. */
    ScanSpec scanComputing(List<Expression> fields) {
        return withAnalysis(scan, aligned, List.of(), new Result.Batches(fields));
    }

    /** The scan that gathers the aggregate. */
    ScanSpec aggregateScan() {
        return withAnalysis(
                scan,
                aligned,
                condition == null ? List.of() : List.of(new Step.Filter(condition)),
                requireNonNull(aggregate));
    }

    static ScanSpec withAnalysis(
            ScanSpec scan, List<AlignedTable> aligned, List<Step> steps, Result result) {
        return scan.withAnalysis(
                new Analysis(new BatchPlan(steps, result), result.rowType(), aligned));
    }

    /** A variable's values, which are NULL in a cell that is no row. */
    Expression valueOf(ArraySpec variable) {
        Expression value = values.get(sink.rowType().getFieldIndex(variable.name()));
        LogicalType type = value.type().copy(true);
        return condition == null
                ? value
                : Expression.Call.of(
                        Operation.IF, type, condition, value, new Expression.Constant(null, type));
    }
}
