package io.chunkwise.core.io;

import io.chunkwise.core.memory.Bytes;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Random;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class MappedReadsTest {

    @TempDir Path folder;
    private final Random random = new Random(1);

    private byte[] randomBytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    @Test
    void anyRangeIsCopiedToAnyOffset() throws IOException {
        byte[] content = randomBytes(300_000);
        try (FileChannel file = FileChannel.open(Files.write(folder.resolve("file"), content))) {
            for (int i = 0; i < 50; i++) {
                int position = random.nextInt(content.length);
                int length = 1 + random.nextInt(content.length - position);
                int offset = random.nextInt(20);
                byte[] expected = new byte[offset + length + 20];
                System.arraycopy(content, position, expected, offset, length);
                byte[] actual = new byte[expected.length];
                MappedReads.read(file, position, actual, offset, length);
                assertThat(Arrays.mismatch(actual, expected)).isEqualTo(-1);
            }
        }
    }

    @Test
    void aFileLongerThanOneMappingIsReadWhole() throws IOException {
        byte[] content = randomBytes(MappedReads.LONGEST + MappedReads.SHORTEST + 3);
        Path file = Files.write(folder.resolve("file"), content);
        try (Bytes read =
                new Storage().readStart(Storage.parse(file.toString()), 2 * content.length)) {
            assertThat(read.buffer()).isEqualTo(ByteBuffer.wrap(content));
        }
    }

    /** The good copies between the faults take the code through every tier of the JIT compiler. */
    @Test
    void aFileThatIsCutShortWhileItIsMappedIsAnError() throws IOException {
        byte[] content = randomBytes(1 << 17);
        byte[] into = new byte[content.length];
        try (FileChannel file =
                FileChannel.open(
                        Files.write(folder.resolve("file"), content),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE)) {
            ByteBuffer mapped = file.map(FileChannel.MapMode.READ_ONLY, 0, content.length);
            for (int round = 0; round < 20; round++) {
                file.truncate(content.length / 2);
                assertThatThrownBy(() -> MappedReads.copy(mapped, into, 0))
                        .isInstanceOf(IOException.class)
                        .hasMessageContaining("cut short");
                file.write(ByteBuffer.wrap(content), 0);
                for (int copy = 0; copy < 500; copy++) {
                    MappedReads.copy(mapped, into, 0);
                }
                assertThat(Arrays.mismatch(into, content)).isEqualTo(-1);
            }
        }
    }
}
