package io.chunkwise.index.dataset;

import io.chunkwise.core.prefetch.Piece;

import org.apache.flink.annotation.Internal;

import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * Rows that were read together.
 *
 * @param positions the position of each row that was read, among its fragment's live rows
 * @param end the position at which the next window starts
 */
@Internal
public record Window(List<Batch> batches, IntUnaryOperator positions, int end)
        implements Piece.Content {

    public int rows() {
        return batches.stream().mapToInt(Batch::rows).sum();
    }

    @Override
    public long heldBytes() {
        return batches.stream().mapToLong(Batch::bytes).sum();
    }

    @Override
    public void close() {
        batches.forEach(Batch::close);
    }
}
