package io.chunkwise.core.source;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceOutput;

/**
 * A reader's output that takes only the records, and drops timestamps, watermarks and idleness. It
 * serves code that runs a reader outside Flink's source operator.
 */
@Internal
@FunctionalInterface
public interface UntimedOutput<T> extends ReaderOutput<T> {

    @Override
    default void collect(T record, long timestamp) {
        collect(record);
    }

    @Override
    default void emitWatermark(Watermark watermark) {}

    @Override
    default void markIdle() {}

    @Override
    default void markActive() {}

    @Override
    default SourceOutput<T> createOutputForSplit(String splitId) {
        return this;
    }

    @Override
    default void releaseOutputForSplit(String splitId) {}
}
