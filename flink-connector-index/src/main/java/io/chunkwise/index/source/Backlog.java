package io.chunkwise.index.source;

import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.List;

/**
 * What a scan has found and not handed out yet.
 *
 * @param version the last version that was looked at; 0 before the first
 */
@Internal
public record Backlog(long version, List<FragmentSplit> fragments) {

    static final Backlog NOT_STARTED = new Backlog(0, List.of());

    public static final SimpleVersionedSerializer<Backlog> SERIALIZER =
            new StateSerializer<>("Lance scan state", 1) {
                @Override
                protected void write(Backlog backlog, DataOutputView out) throws IOException {
                    out.writeLong(backlog.version);
                    SimpleVersionedSerialization.writeVersionAndSerializeList(
                            FragmentSplit.SERIALIZER, backlog.fragments, out);
                }

                @Override
                protected Backlog read(int version, DataInputView in) throws IOException {
                    return new Backlog(
                            in.readLong(),
                            SimpleVersionedSerialization.readVersionAndDeserializeList(
                                    FragmentSplit.SERIALIZER, in));
                }
            };
}
