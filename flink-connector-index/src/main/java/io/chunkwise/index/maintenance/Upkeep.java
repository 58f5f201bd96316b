package io.chunkwise.index.maintenance;

import org.apache.flink.annotation.Internal;

import java.io.Closeable;
import java.io.IOException;

/** Index maintenance or compaction that follows a sink's commits, on threads of its own. */
@Internal
public interface Upkeep extends Closeable {

    /**
     * Starts on whatever is new, and does not wait for it.
     *
     * @throws IOException if earlier work failed, and the job must not go on without it
     */
    void wake() throws IOException;

    /**
     * Whether an index task is running. If none is right after {@link #wake}, the indexes need no
     * work.
     */
    default boolean isIndexing() {
        return false;
    }

    /** Waits for the work that must be done before the job ends. */
    void finish() throws IOException, InterruptedException;
}
