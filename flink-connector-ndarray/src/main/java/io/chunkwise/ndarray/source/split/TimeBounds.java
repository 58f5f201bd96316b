package io.chunkwise.ndarray.source.split;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * Tells a reader how far its watermark may go.
 *
 * @param earliestUnassigned no work that is known but has no reader is before this time
 * @param reached the highest watermark that any reader's rows have called for
 */
@Internal
public record TimeBounds(long earliestUnassigned, long reached) implements SourceEvent {}
