package io.chunkwise.core.source;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.List;

/**
 * A {@link PullEnumerator}'s checkpoint.
 *
 * @param returned splits that failed readers gave back
 */
@Internal
public record PullState<S, P>(List<S> returned, P progress) {

    private static final int VERSION = 1;

    /** A serializer that keeps the versions of the splits and of the progress beside its own. */
    public static <S, P> SimpleVersionedSerializer<PullState<S, P>> serializer(
            SimpleVersionedSerializer<S> splits, SimpleVersionedSerializer<P> progress) {
        return new StateSerializer<>("enumerator state", VERSION) {
            @Override
            protected void write(PullState<S, P> state, DataOutputView out) throws IOException {
                SimpleVersionedSerialization.writeVersionAndSerializeList(
                        splits, state.returned(), out);
                SimpleVersionedSerialization.writeVersionAndSerialize(
                        progress, state.progress(), out);
            }

            @Override
            protected PullState<S, P> read(int version, DataInputView in) throws IOException {
                return new PullState<>(
                        SimpleVersionedSerialization.readVersionAndDeserializeList(splits, in),
                        SimpleVersionedSerialization.readVersionAndDeSerialize(progress, in));
            }
        };
    }
}
