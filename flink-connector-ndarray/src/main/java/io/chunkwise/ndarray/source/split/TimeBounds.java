package io.chunkwise.ndarray.source.split;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * Tells a reader how far its watermark may go.
 *
 * @param earliestUnassigned the earliest event time of the work that is known but has no reader yet
 * @param highestWatermark the highest watermark that any reader's rows have called for
 */
@Internal
public record TimeBounds(long earliestUnassigned, long highestWatermark) implements SourceEvent {}
