package io.chunkwise.ndarray.source.enumerator;

import io.chunkwise.ndarray.source.split.ReadSoFar;
import io.chunkwise.ndarray.source.split.Slice;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Finds the work of a scan. It may block, so it runs off the coordinator thread. */
@Internal
public interface Discovery {

    /**
     * What one look found.
     *
     * @param readSoFar the new state of each watched entry that has changed since the last look, by
     *     the entry's key
     * @param earliestWaiting the earliest time that data which is still arriving may have. The
     *     watermark must stay before it.
     */
    record Findings(List<Slice> slices, Map<String, ReadSoFar> readSoFar, long earliestWaiting) {}

    /**
     * @param highestWatermark the highest watermark that any row has called for
     */
    Findings look(int readers, long highestWatermark) throws IOException;
}
