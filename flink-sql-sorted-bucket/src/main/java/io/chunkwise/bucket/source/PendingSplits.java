package io.chunkwise.bucket.source;

import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.List;

/**
 * The splits that have not been handed out.
 *
 * @param planned false until the tables have been listed
 */
@Internal
public record PendingSplits(boolean planned, List<BucketSplit> splits) {

    static final PendingSplits NOT_PLANNED = new PendingSplits(false, List.of());

    public static final SimpleVersionedSerializer<PendingSplits> SERIALIZER =
            new StateSerializer<>("sorted-bucket enumerator state", 1) {
                @Override
                protected void write(PendingSplits pending, DataOutputView out) throws IOException {
                    out.writeBoolean(pending.planned);
                    SimpleVersionedSerialization.writeVersionAndSerializeList(
                            BucketSplit.SERIALIZER, pending.splits, out);
                }

                @Override
                protected PendingSplits read(int version, DataInputView in) throws IOException {
                    return new PendingSplits(
                            in.readBoolean(),
                            SimpleVersionedSerialization.readVersionAndDeserializeList(
                                    BucketSplit.SERIALIZER, in));
                }
            };
}
