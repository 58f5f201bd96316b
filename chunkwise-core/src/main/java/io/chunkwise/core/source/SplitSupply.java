package io.chunkwise.core.source;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Collection;

/**
 * Decides which split comes next; {@link PullEnumerator} talks to Flink. All methods run on the
 * coordinator thread.
 *
 * @param <S> the split
 * @param <P> the checkpointed progress: what has not been handed out yet
 */
@Internal
public interface SplitSupply<S extends SourceSplit, P> extends AutoCloseable {

    /**
     * Starts any discovery, through the context's {@code callAsync}.
     *
     * @param onChange to be run on the coordinator thread when there is new work, or no more
     */
    void start(SplitEnumeratorContext<S> context, Runnable onChange);

    /** A new split for the reader that asks, or null if there is none at the moment. */
    @Nullable S next(int reader);

    /** Whether there will never be another split. */
    boolean isExhausted();

    /** Whether the supply watches for new data, so that a request may stay open for long. */
    default boolean isContinuous() {
        return false;
    }

    /**
     * An event that tells readers about the work that is not assigned yet, or null. If the event
     * has changed, a reader gets it before the answer to its next request. The readers of a
     * continuous supply also get it as soon as discovery changes it.
     *
     * @param returned splits that failed readers gave back
     */
    default @Nullable SourceEvent announcement(Collection<S> returned) {
        return null;
    }

    /** Takes an event from a reader. */
    default void handle(SourceEvent event) {}

    /** An immutable record of the work that has not been handed out yet. */
    P progress();

    @Override
    default void close() throws IOException {}

    /**
     * How many of the remaining units of work the next split takes. Splits shrink toward the end,
     * so that the readers finish together.
     */
    static long nextSplitSize(long remaining, int readers, long largest) {
        return Math.min(remaining, Math.max(1, Math.min(largest, remaining / (4L * readers))));
    }
}
