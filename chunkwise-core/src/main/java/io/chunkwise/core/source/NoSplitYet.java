package io.chunkwise.core.source;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/** Tells a reader that its request has arrived, and will be answered when there is new data. */
@Internal
public record NoSplitYet() implements SourceEvent {}
