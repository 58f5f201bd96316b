package io.chunkwise.expression.step;

import io.chunkwise.expression.eval.GeneratedFunctions;
import io.chunkwise.expression.eval.Scope;
import io.chunkwise.expression.plan.BatchPlan;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.plan.Step;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.expression.vector.VectorRow;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Executes a plan for one reader. It holds what lasts from one source of batches to the next, such
 * as partial results. Used by one thread.
 *
 * <p>A source {@link #connect}s its axes and columns once. For each batch it then moves the axes,
 * and calls {@link Inlet#push}.
 */
@Internal
public final class Pipeline implements AutoCloseable {
    private final BatchPlan plan;
    private final List<SmallTable> tables;
    private final GeneratedFunctions functions;
    private final Map<Step.Top, TopThreshold> thresholds = new HashMap<>();
    private @Nullable Aggregation aggregation;
    private Consumer<RowData> output = row -> {};

    /**
     * @param tables one for each of the plan's joins
     */
    public Pipeline(BatchPlan plan, List<SmallTable> tables, ClassLoader loader) {
        this.plan = plan;
        this.tables = tables;
        this.functions = new GeneratedFunctions(loader);
        this.aggregation =
                plan.result() instanceof Result.Partials partials
                        ? new Aggregation(partials)
                        : null;
    }

    public BatchPlan plan() {
        return plan;
    }

    /** Where one source's batches enter. */
    public final class Inlet {
        private final Scope scope;
        private @Nullable Aggregation boundAggregation;
        private @Nullable Runnable firstStep;

        private Inlet(Scope scope) {
            this.scope = scope;
        }

        /** Takes the current batch through the steps. A row is valid only until the next one. */
        public void push(Consumer<RowData> rows) {
            if (firstStep == null || boundAggregation != aggregation) {
                boundAggregation = aggregation;
                // Binding to a copy of the scope lets the columns of flushed partial results be
                // collected.
                firstStep = bind(0, 0, scope.over(scope.axes(), Map.of()));
            }
            output = rows;
            firstStep.run();
        }
    }

    /**
     * @param columns by their numbers in the plan
     */
    public Inlet connect(Axes axes, Map<Integer, BatchColumn> columns) {
        return new Inlet(new Scope(axes, columns, functions));
    }

    /** About how much memory the partial results take. */
    public long partialBytes() {
        return aggregation == null ? 0 : aggregation.bytes();
    }

    /** Emits the partial results, if the plan has any, and starts afresh. */
    public void flush(Consumer<RowData> rows) {
        if (aggregation != null) {
            aggregation.emit(rows);
            aggregation = new Aggregation((Result.Partials) plan.result());
        }
    }

    @Override
    public void close() {
        functions.close();
    }

    /** Returns an action that runs the steps from {@code index} on, for the cells of a scope. */
    private Runnable bind(int index, int table, Scope scope) {
        if (index == plan.steps().size()) {
            if (plan.result() instanceof Result.Batches batches) {
                return bindBatches(batches, scope);
            }
            return aggregation == null
                    ? bindRows((Result.Rows) plan.result(), scope)
                    : aggregation.bind(scope);
        }
        Step step = plan.steps().get(index);
        if (step instanceof Step.Join join) {
            return new JoinStage(
                    join, tables.get(table), scope, later -> bind(index + 1, table + 1, later));
        }
        Function<Scope, Runnable> bindLaterSteps = later -> bind(index + 1, table, later);
        if (step instanceof Step.Top top) {
            BatchColumn keys = scope.bindToCells(top.key());
            TopThreshold threshold = thresholds.computeIfAbsent(top, TopThreshold::new);
            return new FilterStage(
                    scope,
                    scope.axes(),
                    axis -> threshold.pick(keys.values().requireNoFailure(), axis),
                    bindLaterSteps);
        }
        return FilterStage.of(((Step.Filter) step).condition(), scope, bindLaterSteps);
    }

    private Runnable bindBatches(Result.Batches batches, Scope scope) {
        List<BatchColumn> fields = batches.fields().stream().map(scope::bindToCells).toList();
        Vector[] values = new Vector[fields.size()];
        VectorRow row = new VectorRow(values);
        return () -> {
            Arrays.setAll(values, field -> fields.get(field).values().requireNoFailure());
            output.accept(row);
        };
    }

    private Runnable bindRows(Result.Rows rows, Scope scope) {
        List<BatchColumn> fields = rows.fields().stream().map(scope::bindToCells).toList();
        Vector[] values = new Vector[fields.size()];
        VectorRow row = new VectorRow(values);
        return () -> {
            Arrays.setAll(values, field -> fields.get(field).values().requireNoFailure());
            for (int cell = 0, size = scope.axes().size(); cell < size; cell++) {
                output.accept(row.at(cell));
            }
        };
    }
}
