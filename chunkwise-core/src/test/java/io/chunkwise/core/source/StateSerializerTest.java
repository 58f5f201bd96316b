package io.chunkwise.core.source;

import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import org.junit.jupiter.api.Test;

import java.io.IOException;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class StateSerializerTest {

    private final StateSerializer<Integer> serializer =
            new StateSerializer<>("count", 2) {
                @Override
                protected void write(Integer state, DataOutputView out) throws IOException {
                    out.writeInt(state);
                }

                @Override
                protected Integer read(int version, DataInputView in) throws IOException {
                    return in.readInt();
                }
            };

    @Test
    void refusesANewerVersionAndLeftoverBytes() throws IOException {
        assertThat(serializer.deserialize(1, serializer.serialize(7))).isEqualTo(7);
        assertThatThrownBy(() -> serializer.deserialize(3, new byte[4]))
                .hasMessageContaining("has version 3");
        assertThatThrownBy(() -> serializer.deserialize(2, new byte[5]))
                .hasMessageContaining("leftover");
    }
}
