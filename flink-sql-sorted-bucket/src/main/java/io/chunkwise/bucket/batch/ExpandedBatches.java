package io.chunkwise.bucket.batch;

import io.chunkwise.expression.eval.GeneratedFunctions;
import io.chunkwise.expression.eval.Scope;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.Collections;
import java.util.List;

/** Turns each input row into one row for each projection, as Flink does for distinct aggregates. */
@Internal
public final class ExpandedBatches extends KeyedBatches {

    private final KeyedBatches input;
    private final List<List<BatchColumn>> projections;
    private final Interleaving order = new Interleaving();

    public ExpandedBatches(
            KeyedBatches input,
            List<List<Expression>> projections,
            RowType type,
            GeneratedFunctions functions) {
        super(type);
        Scope scope = new Scope(input.axes(), input.columns(), functions);
        this.input = input;
        this.projections =
                projections.stream()
                        .map(projection -> projection.stream().map(scope::bindToCells).toList())
                        .toList();
    }

    @Override
    public long rowBytes() {
        return input.rowBytes();
    }

    @Override
    protected int nextBatch() throws IOException {
        if (order.isUsedUp()) {
            input.advance();
            int rowBits = Interleaving.bitsFor(input.size());
            int copies = projections.size();
            int[] references = order.reset(input.size() * copies, rowBits);
            for (int at = 0; at < input.size() * copies; at++) {
                references[at] = ((at % copies) << rowBits) + at / copies;
            }
        }
        return order.nextSlice(batchRows(rowBytes()));
    }

    @Override
    protected Vector computeColumn(int position, Vector into) {
        return order.take(
                projections.stream()
                        .map(projection -> projection.get(position).values())
                        .toArray(Vector[]::new),
                into);
    }

    @Override
    protected BatchKeys computeKeys(BatchKeys into) {
        return order.take(
                Collections.nCopies(projections.size(), input.keys()).toArray(BatchKeys[]::new),
                into);
    }
}
