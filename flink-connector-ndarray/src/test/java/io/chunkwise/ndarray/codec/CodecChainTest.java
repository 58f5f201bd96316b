package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

import java.io.IOException;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class CodecChainTest {

    private static final int LENGTH = 2 << 20;

    @Test
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void damagedLargeChunksDoNotKeepLaterOnesWaiting() throws IOException {
        CodecChain chain = new CodecChain(List.of(new Shuffle(Float.BYTES)), LENGTH);
        for (int i = 0; i <= Runtime.getRuntime().availableProcessors(); i++) {
            assertThatThrownBy(() -> chain.decode(Bytes.wrap(new byte[8])))
                    .hasMessageContaining("it holds 8 bytes");
        }

        try (Bytes decoded = chain.decode(Bytes.wrap(new byte[LENGTH]))) {
            assertThat(decoded.length()).isEqualTo(LENGTH);
        }
    }
}
