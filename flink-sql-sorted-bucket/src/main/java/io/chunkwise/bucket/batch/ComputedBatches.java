package io.chunkwise.bucket.batch;

import io.chunkwise.expression.eval.GeneratedFunctions;
import io.chunkwise.expression.eval.Scope;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.Axis;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Filters rows, and computes new columns from those that are left. */
@Internal
public final class ComputedBatches extends KeyedBatches {

    private final KeyedBatches input;
    private final @Nullable BatchColumn condition;
    private final List<BatchColumn> results;
    private final PickedRows keptRows = new PickedRows();
    private final Axis keptAxis = new Axis(0);

    public ComputedBatches(
            KeyedBatches input,
            @Nullable Expression condition,
            List<Expression> projection,
            RowType type,
            GeneratedFunctions functions) {
        super(type);
        this.input = input;
        this.condition =
                condition == null
                        ? null
                        : new Scope(input.axes(), input.columns(), functions)
                                .bindToCells(condition);
        Map<Integer, BatchColumn> keptColumns = new HashMap<>();
        input.columns()
                .forEach(
                        (position, column) ->
                                keptColumns.put(
                                        position,
                                        new BatchColumn(Axes.of(keptAxis), column.type()) {
                                            @Override
                                            protected Vector compute(Vector into) {
                                                return keepsAll()
                                                        ? column.values()
                                                        : keptRows.take(column.values(), into);
                                            }
                                        }));
        Scope scope = new Scope(Axes.of(keptAxis), keptColumns, functions);
        this.results = projection.stream().map(scope::bindToCells).toList();
    }

    @Override
    public long rowBytes() {
        return input.rowBytes();
    }

    @Override
    protected int nextBatch() throws IOException {
        int count = 0;
        while (count == 0 && input.advance()) {
            count =
                    condition == null
                            ? input.size()
                            : keepTrue(condition.values().requireNoFailure());
        }
        keptAxis.move(count);
        return count;
    }

    @Override
    protected Vector computeColumn(int position, Vector into) {
        return results.get(position).values();
    }

    @Override
    protected BatchKeys computeKeys(BatchKeys into) {
        return keepsAll() ? input.keys() : keptRows.take(input.keys(), into, size());
    }

    private boolean keepsAll() {
        return keptAxis.length() == input.size();
    }

    private int keepTrue(Vector truth) {
        int[] rows = keptRows.reset(truth.size);
        int count = 0;
        for (int row = 0; row < truth.size; row++) {
            rows[count] = row;
            count += truth.flagsAt(row) == 0 ? (int) truth.longs[row] : 0;
        }
        return count;
    }
}
