package io.chunkwise.ndarray.model;

import org.apache.flink.annotation.Internal;

/**
 * A coordinate whose values are known without a read, and only rise or only fall along each
 * dimension, such as an image's {@code x}. The values at the corners of a box therefore bound all
 * values in the box.
 */
@Internal
public interface MonotonicCoordinate extends ChunkGrid {

    /** Exactly what the chunks hold at this index. */
    double valueAt(long[] index);
}
