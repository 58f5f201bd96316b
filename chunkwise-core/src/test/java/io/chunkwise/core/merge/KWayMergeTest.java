package io.chunkwise.core.merge;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class KWayMergeTest {

    @TempDir Path scratch;

    private int open;
    private int mostOpen;

    /** Records are longs whose low byte is no part of the key. */
    private final class Longs implements Cursor {
        private final long[] values;
        private int at = -1;

        Longs(long[] values) {
            this.values = values;
            mostOpen = Math.max(mostOpen, ++open);
        }

        @Override
        public boolean advance() {
            return ++at < values.length;
        }

        @Override
        public long prefix() {
            return values[at] | 0xFF;
        }

        @Override
        public void close() {
            open--;
        }
    }

    private final class TextFiles implements KWayMerge.SpillFormat<Longs> {
        @Override
        public void write(LoserTree<Longs> records, Path file) throws IOException {
            Files.write(file, drain(records).stream().map(String::valueOf).toList());
        }

        @Override
        public Longs read(Path file) throws IOException {
            return new Longs(
                    Files.readAllLines(file).stream().mapToLong(Long::parseLong).toArray());
        }
    }

    @ParameterizedTest
    @CsvSource({"0,2", "1,2", "2,2", "3,2", "7,8", "9,8", "65,8", "200,3"})
    void mergesStablyWithinTheFanIn(int runCount, int fanIn) throws IOException {
        Random random = new Random(runCount);
        long[] keys = {Long.MIN_VALUE, -256, 0, 256, 512, Long.MAX_VALUE & ~0xFFL};
        List<Long> expected = new ArrayList<>();
        List<Cursor.Opener<Longs>> runs = new ArrayList<>();
        for (int run = 0; run < runCount; run++) {
            long tag = run;
            long[] values =
                    random.ints(random.nextInt(9), 0, keys.length)
                            .mapToLong(key -> keys[key] | tag)
                            .sorted()
                            .toArray();
            LongStream.of(values).forEach(expected::add);
            runs.add(() -> new Longs(values));
        }
        Collections.sort(expected);

        try (SpillFolder folder = new SpillFolder(scratch);
                KWayMerge<Longs> merge = new KWayMerge<>(null, fanIn, folder, new TextFiles());
                LoserTree<Longs> records = merge.open(runs)) {
            assertThat(drain(records)).isEqualTo(expected);
            assertThat(folder.filesMade() > 0).isEqualTo(runCount > fanIn);
        }

        assertThat(mostOpen).isLessThanOrEqualTo(fanIn);
        assertThat(open).isZero();
        assertThat(scratch).isEmptyDirectory();
    }

    @Test
    void aRunThatCannotBeOpenedClosesTheOthers() {
        KWayMerge<Longs> merge =
                new KWayMerge<>(null, 2, new SpillFolder(scratch), new TextFiles());
        List<Cursor.Opener<Longs>> runs =
                List.of(
                        () -> new Longs(new long[1]),
                        () -> {
                            throw new IOException("gone");
                        });

        assertThatThrownBy(() -> merge.open(runs)).hasMessage("gone");
        assertThat(open).isZero();
    }

    private static List<Long> drain(LoserTree<Longs> records) throws IOException {
        List<Long> values = new ArrayList<>();
        for (Longs next = records.next(); next != null; next = records.next()) {
            values.add(next.values[next.at]);
        }
        return values;
    }
}
