package io.chunkwise.core.source;

import io.chunkwise.core.prefetch.Piece;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceOutput;

import java.io.IOException;

/** The loaded records of one piece of a split. Used by the task thread alone. */
@Internal
public interface RecordBatch<T, S> extends Piece.Content {

    /**
     * Emits at most this many records and returns their number, which is 0 only at the end.
     * Checkpoints wait for the call, so wide records should go out a few at a time.
     */
    int emit(SourceOutput<T> output, int most) throws IOException;

    /** The split that holds just the records after those emitted so far. */
    S remainder();
}
