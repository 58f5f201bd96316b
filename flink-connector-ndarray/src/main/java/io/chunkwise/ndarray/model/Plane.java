package io.chunkwise.ndarray.model;

import org.apache.flink.annotation.Internal;

/**
 * Numbers that only rise or only fall along each dimension and are known without a read, so that
 * the corners of a box bound all of it.
 */
@Internal
public interface Plane extends ChunkGrid {

    /** Exactly what the chunks hold at this index. */
    double valueAt(long[] index);
}
