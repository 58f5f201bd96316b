package io.chunkwise.ndarray.source.split;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * Tells the enumerator the watermark that a reader's rows call for, so that idle readers follow.
 */
@Internal
public record TimeReached(long watermark) implements SourceEvent {}
