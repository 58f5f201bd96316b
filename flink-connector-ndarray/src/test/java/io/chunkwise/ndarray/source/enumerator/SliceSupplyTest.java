package io.chunkwise.ndarray.source.enumerator;

import io.chunkwise.ndarray.collection.DataFile;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.source.split.ScanProgress;
import io.chunkwise.ndarray.source.split.ScanSplit;
import io.chunkwise.ndarray.source.split.Slice;

import org.apache.flink.api.connector.source.mocks.MockSplitEnumeratorContext;
import org.apache.flink.core.fs.Path;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

class SliceSupplyTest {

    private static Slice slice(int file, int members) {
        DataFile data = new DataFile(new Path("/data/" + file), 1, 0, "");
        return Slice.ofMembers(new Entry(List.of(data), Map.of(), true), 0, members);
    }

    private static SliceSupply supply(int readers, List<Slice> slices) {
        SliceSupply supply =
                new SliceSupply(
                        (parallelism, reached) -> {
                            throw new AssertionError("It has been listed.");
                        },
                        null,
                        false,
                        new ScanProgress(true, 0, slices, Map.of()));
        supply.start(new MockSplitEnumeratorContext<>(readers), () -> {});
        return supply;
    }

    private static Stream<String> members(Slice slice) {
        return IntStream.range(slice.firstMember(), slice.endMember())
                .mapToObj(member -> slice.entry().key() + "#" + member);
    }

    @Test
    void eachReaderGoesOnWhereItWas() {
        SliceSupply supply = supply(2, List.of(slice(0, 1000)));
        int[] ends = {
            supply.next(0).slices().get(0).endMember(), supply.next(1).slices().get(0).endMember()
        };
        assertThat(ends[1]).isGreaterThan(500);
        for (int turn = 0; turn < 10; turn++) {
            Slice next = supply.next(turn % 2).slices().get(0);
            assertThat(next.firstMember()).isEqualTo(ends[turn % 2]);
            ends[turn % 2] = next.endMember();
        }
    }

    @Test
    void largeFilesGoToDifferentReaders() {
        SliceSupply supply = supply(2, List.of(slice(0, 1000), slice(1, 1000)));
        assertThat(
                        IntStream.range(0, 4)
                                .mapToObj(
                                        turn ->
                                                supply.next(turn % 2)
                                                        .slices()
                                                        .get(0)
                                                        .entry()
                                                        .key()))
                .containsExactly("/data/0", "/data/1", "/data/0", "/data/1");
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void everythingIsHandedOutOnceWhoeverAsksAndHoweverOftenItIsRestored(long seed) {
        Random random = new Random(seed);
        List<Slice> slices =
                IntStream.range(0, 12)
                        .mapToObj(
                                file ->
                                        slice(
                                                file,
                                                random.nextBoolean() ? 1 : 1 + random.nextInt(200)))
                        .toList();
        int readers = 1 + random.nextInt(6);
        SliceSupply supply = supply(readers, slices);
        List<Slice> handedOut = new ArrayList<>();
        while (!supply.isExhausted()) {
            ScanSplit split = supply.next(random.nextInt(1 + random.nextInt(readers)));
            handedOut.addAll(split.slices());
            if (random.nextInt(30) == 0) {
                supply = supply(readers, supply.progress().pending());
            }
        }
        assertThat(handedOut.stream().flatMap(SliceSupplyTest::members))
                .containsExactlyInAnyOrderElementsOf(
                        slices.stream().flatMap(SliceSupplyTest::members).toList());
    }
}
