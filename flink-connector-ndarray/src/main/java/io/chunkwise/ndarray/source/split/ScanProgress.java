package io.chunkwise.ndarray.source.split;

import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The work that has not been handed out.
 *
 * @param listed whether a bounded scan has found its work; until then nothing is pending
 * @param readSoFar how much of each watched entry has been handed out, by the entry's key
 */
@Internal
public record ScanProgress(
        boolean listed, long nextSplitId, List<Slice> pending, Map<String, ReadSoFar> readSoFar) {

    public static final ScanProgress START =
            new ScanProgress(/* listed= */ false, 0, List.of(), Map.of());

    public static final SimpleVersionedSerializer<ScanProgress> SERIALIZER =
            new StateSerializer<>("ndarray scan progress", 2) {
                @Override
                protected void write(ScanProgress progress, DataOutputView out) throws IOException {
                    out.writeBoolean(progress.listed());
                    out.writeLong(progress.nextSplitId());
                    SimpleVersionedSerialization.writeVersionAndSerializeList(
                            Slice.SERIALIZER, progress.pending(), out);
                    out.writeInt(progress.readSoFar().size());
                    for (Map.Entry<String, ReadSoFar> entry : progress.readSoFar().entrySet()) {
                        out.writeUTF(entry.getKey());
                        entry.getValue().write(out);
                    }
                }

                @Override
                protected ScanProgress read(int version, DataInputView in) throws IOException {
                    boolean listed = in.readBoolean();
                    long nextSplitId = in.readLong();
                    List<Slice> pending =
                            SimpleVersionedSerialization.readVersionAndDeserializeList(
                                    Slice.SERIALIZER, in);
                    Map<String, ReadSoFar> readSoFar = new HashMap<>();
                    for (int left = in.readInt(); left > 0; left--) {
                        readSoFar.put(in.readUTF(), ReadSoFar.read(version, in));
                    }
                    return new ScanProgress(listed, nextSplitId, pending, readSoFar);
                }
            };
}
