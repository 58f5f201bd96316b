package io.chunkwise.core.source;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.List;

/**
 * The progress of a {@link SplitSupply} that lists its splits.
 *
 * @param searchPosition how far the search for splits has come
 * @param splits the splits that were found and not handed out yet
 */
@Internal
public record Backlog<M, S>(M searchPosition, List<S> splits) {

    private static final int VERSION = 1;

    /**
     * @param subject what errors call the state
     */
    public static <M, S> SimpleVersionedSerializer<Backlog<M, S>> serializer(
            String subject, TypeSerializer<M> marks, SimpleVersionedSerializer<S> splits) {
        return new StateSerializer<>(subject, VERSION) {
            @Override
            protected void write(Backlog<M, S> backlog, DataOutputView out) throws IOException {
                marks.serialize(backlog.searchPosition(), out);
                SimpleVersionedSerialization.writeVersionAndSerializeList(
                        splits, backlog.splits(), out);
            }

            @Override
            protected Backlog<M, S> read(int version, DataInputView in) throws IOException {
                return new Backlog<>(
                        marks.deserialize(in),
                        SimpleVersionedSerialization.readVersionAndDeserializeList(splits, in));
            }
        };
    }
}
