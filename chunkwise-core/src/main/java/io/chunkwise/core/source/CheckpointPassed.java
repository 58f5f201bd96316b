package io.chunkwise.core.source;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/** Tells the enumerator that a reader has taken its part of a checkpoint. */
@Internal
public record CheckpointPassed(long checkpointId) implements SourceEvent {}
