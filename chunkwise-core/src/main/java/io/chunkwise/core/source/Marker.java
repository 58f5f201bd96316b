package io.chunkwise.core.source;

import io.chunkwise.core.prefetch.Piece;

import org.apache.flink.annotation.Internal;

/** A piece without data, which marks a place in the order in which pieces are delivered. */
@Internal
public interface Marker<T, S> extends Piece<RecordBatch<T, S>>, RecordBatch<T, S> {

    @Override
    default long peakBytes() {
        return 0;
    }

    @Override
    default RecordBatch<T, S> load() {
        return this;
    }

    @Override
    default long heldBytes() {
        return 0;
    }

    @Override
    default void close() {}
}
