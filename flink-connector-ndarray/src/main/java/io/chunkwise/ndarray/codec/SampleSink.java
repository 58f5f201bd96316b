package io.chunkwise.ndarray.codec;

import org.apache.flink.annotation.Internal;

/**
 * Receives a decoder's integers a stretch at a time, so that no whole array of them is ever held.
 */
@Internal
@FunctionalInterface
public interface SampleSink {

    /** Takes the first {@code count} samples. The array is reused after the call. */
    void accept(int[] samples, int count);
}
