package io.chunkwise.ndarray.rechunk;

import io.chunkwise.ndarray.grid.Box;

import org.apache.flink.annotation.Internal;

import java.io.IOException;

/** The cells of one or more variables on the same dimensions, which can be read box by box. */
@Internal
public interface CellSource {

    /**
     * How many indexes along an axis must be decoded to get those from {@code start} to {@code
     * end}. That is more than {@code end - start} if the range covers only a part of some chunk.
     */
    long decodedLength(int axis, long start, long end);

    /**
     * Hands over the box's cells in any order, none of them twice. Cells that it leaves out are
     * missing. Where the box has gaps, a patch may span them and hold anything there.
     */
    void read(Box box, Patch.Consumer consumer) throws IOException;

    /** The {@link #decodedLength} of a source whose chunks all have one length. */
    static long inWholeChunks(long start, long end, long chunkLength) {
        return ((end - 1) / chunkLength - start / chunkLength + 1) * chunkLength;
    }
}
