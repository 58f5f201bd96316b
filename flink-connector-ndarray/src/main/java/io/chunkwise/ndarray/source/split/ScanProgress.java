package io.chunkwise.ndarray.source.split;

import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.List;

/**
 * The work that has not been handed out.
 *
 * @param planned whether the dataset has been opened; until then nothing is pending
 * @param pending one entry for all that is left of a dataset
 */
@Internal
public record ScanProgress(boolean planned, List<BlockSplit> pending) {

    public static final ScanProgress NOT_PLANNED = new ScanProgress(false, List.of());

    public static final SimpleVersionedSerializer<ScanProgress> SERIALIZER =
            new StateSerializer<>("ndarray scan progress", 1) {
                @Override
                protected void write(ScanProgress progress, DataOutputView out) throws IOException {
                    out.writeBoolean(progress.planned());
                    SimpleVersionedSerialization.writeVersionAndSerializeList(
                            BlockSplit.SERIALIZER, progress.pending(), out);
                }

                @Override
                protected ScanProgress read(int version, DataInputView in) throws IOException {
                    return new ScanProgress(
                            in.readBoolean(),
                            SimpleVersionedSerialization.readVersionAndDeserializeList(
                                    BlockSplit.SERIALIZER, in));
                }
            };
}
