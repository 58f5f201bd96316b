package io.chunkwise.core.prefetch;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/** A unit of reading and decoding whose cost is known before it starts. */
@Internal
public interface Piece<T extends Piece.Content> {

    /** The most bytes that {@link #load} holds at once, its result included. */
    long peakBytes();

    /** The most bytes that {@link #fetch} keeps; 0 if the piece has no such step. */
    default long fetchBytes() {
        return 0;
    }

    /**
     * Fetches the stored bytes ahead of {@link #load}. This step is debited only {@link
     * #fetchBytes}, so more requests to storage fit in a budget. It is skipped when the consumer is
     * already waiting for the piece.
     */
    default void fetch() throws IOException {}

    /** Runs on a prefetch thread, beside other pieces. */
    T load() throws IOException;

    /** What a piece loads. */
    interface Content extends AutoCloseable {

        /** The bytes that stay in use until {@link #close}. */
        long heldBytes();

        @Override
        void close();
    }

    /** Pieces made on demand. Called by one prefetch thread at a time; it may block on I/O. */
    @FunctionalInterface
    interface Sequence<T extends Content> {

        /** The next piece, or null after the last. */
        @Nullable Piece<T> next() throws IOException;
    }
}
