package io.chunkwise.core.prefetch;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/** A unit of reading and decoding whose cost is known before it starts. */
@Internal
public interface Piece<T extends Piece.Content> {

    /** The most bytes that {@link #load} holds at once, its result included. */
    long peakBytes();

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
