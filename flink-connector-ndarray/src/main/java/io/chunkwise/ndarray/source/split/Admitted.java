package io.chunkwise.ndarray.source.split;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * How much of a watched entry has been taken in.
 *
 * @param stamp of its files' lengths and times
 * @param extent the lengths of its dimensions, or the number of its members; null if nothing
 * @param openChunks stamps of the chunks that reach past the extent, which an append must rewrite
 */
@Internal
public record Admitted(long stamp, @Nullable List<Long> extent, List<Long> openChunks) {

    public static final Admitted NOTHING = new Admitted(0, null, List.of());

    void write(DataOutputView out) throws IOException {
        out.writeLong(stamp);
        out.writeBoolean(extent != null);
        if (extent != null) {
            write(extent, out);
        }
        write(openChunks, out);
    }

    static Admitted read(DataInputView in) throws IOException {
        return new Admitted(in.readLong(), in.readBoolean() ? readLongs(in) : null, readLongs(in));
    }

    private static void write(List<Long> values, DataOutputView out) throws IOException {
        out.writeInt(values.size());
        for (long value : values) {
            out.writeLong(value);
        }
    }

    private static List<Long> readLongs(DataInputView in) throws IOException {
        List<Long> values = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            values.add(in.readLong());
        }
        return values;
    }
}
