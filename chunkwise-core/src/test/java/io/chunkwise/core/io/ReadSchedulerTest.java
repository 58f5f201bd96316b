package io.chunkwise.core.io;

import io.chunkwise.testing.ObservedFiles;

import org.apache.flink.core.fs.Path;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

class ReadSchedulerTest {

    @TempDir java.nio.file.Path folder;
    private final byte[] content = new byte[1 << 20];

    @BeforeEach
    void writeFile() throws IOException {
        new Random(1).nextBytes(content);
        Files.write(folder.resolve("f"), content);
    }

    @Test
    void deliversEveryRangeOnceWhateverTheOrderAndOverlap() throws IOException {
        Random random = new Random(2);
        Path file = new Path(folder + "/f");
        for (int round = 0; round < 50; round++) {
            List<ByteRange> plan =
                    Stream.generate(
                                    () ->
                                            new ByteRange(
                                                    file,
                                                    random.nextInt(900_000),
                                                    random.nextInt(50_000)))
                            .limit(random.nextInt(30))
                            .toList();
            List<Integer> seen = new ArrayList<>();
            new ReadScheduler(new Storage(), random.nextInt(300_000))
                    .read(
                            plan,
                            (index, bytes) -> {
                                seen.add(index);
                                ByteRange range = plan.get(index);
                                assertThat(bytes.buffer())
                                        .isEqualTo(
                                                ByteBuffer.wrap(
                                                        content,
                                                        (int) range.offset(),
                                                        range.length()));
                            });
            assertThat(seen).hasSize(plan.size()).doesNotHaveDuplicates();
        }
    }

    @Test
    void readsThroughSmallGapsWithinTheWindow() throws IOException {
        try (ObservedFiles files = ObservedFiles.in(folder)) {
            Path file = new Path(files.path() + "f");
            List<ByteRange> plan =
                    List.of(
                            new ByteRange(file, 900_000, 10),
                            new ByteRange(file, 100, 10),
                            new ByteRange(file, 0, 10));
            new ReadScheduler(new Storage(), 1 << 20).read(plan, (index, bytes) -> {});
            assertThat(files.bytesRead()).isEqualTo(120);
            assertThat(files.opened()).hasSize(1);

            files.reset();
            new ReadScheduler(new Storage(), 109).read(plan, (index, bytes) -> {});
            assertThat(files.bytesRead()).isEqualTo(30);
        }
    }
}
