package io.chunkwise.ndarray.source.split;

import io.chunkwise.ndarray.collection.CellSample;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

/**
 * How much of a watched entry has been made into work for the readers.
 *
 * @param stamp a hash of the lengths and modification times of the entry's files
 * @param extent the lengths of the dimensions, or the number of datasets in a store of many; null
 *     if nothing has been handed out
 * @param openChunks stamps of the chunks that reach past the extent, which an append must rewrite
 * @param landmarks samples of a few cells that were read, which an append leaves alone
 * @param unfinished samples of cells that were read although they did not look whole
 */
@Internal
public record ReadSoFar(
        long stamp,
        @Nullable List<Long> extent,
        List<Long> openChunks,
        List<CellSample> landmarks,
        List<CellSample> unfinished) {

    public static final ReadSoFar NOTHING = new ReadSoFar(0, null, List.of(), List.of(), List.of());

    /** The same progress, for an entry whose files may have been touched but have no new cells. */
    public ReadSoFar seenAgain(long newStamp, List<CellSample> newUnfinished) {
        return new ReadSoFar(newStamp, extent, openChunks, landmarks, newUnfinished);
    }

    void write(DataOutputView out) throws IOException {
        out.writeLong(stamp);
        out.writeBoolean(extent != null);
        if (extent != null) {
            PinFormat.writeLongs(extent, out);
        }
        PinFormat.writeLongs(openChunks, out);
        PinFormat.writeSamples(landmarks, out);
        PinFormat.writeSamples(unfinished, out);
    }

    static ReadSoFar read(int version, DataInputView in) throws IOException {
        return new ReadSoFar(
                in.readLong(),
                in.readBoolean() ? PinFormat.readLongs(in) : null,
                PinFormat.readLongs(in),
                version < 2 ? List.of() : PinFormat.readSamples(in),
                version < 2 ? List.of() : PinFormat.readSamples(in));
    }
}
