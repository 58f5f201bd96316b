package io.chunkwise.core.merge;

import io.chunkwise.core.memory.ByteBudget;

import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

import static org.apache.flink.util.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;

class PairSortTest {

    private static final int COUNT = 100_000;

    @TempDir Path scratch;

    private static long key(String shape, int i, Random random) {
        return switch (shape) {
            case "random" -> random.nextLong();
            case "few" -> random.nextInt(5) - 2;
            case "descending" -> -i / 3;
            case "extremes" ->
                    (random.nextBoolean() ? Long.MAX_VALUE : Long.MIN_VALUE) ^ random.nextInt(3);
            // Each digit splits off only a few keys, which makes the deepest recursion.
            default -> random.nextLong() >> random.nextInt(Long.SIZE);
        };
    }

    @ParameterizedTest
    @CsvSource({
        "random,16000000,false",
        "random,200000,true",
        "few,4000000,false",
        "descending,1000000,true",
        "extremes,1000000,true",
        "skewed,16000000,false"
    })
    void sortsStablyWithinTheBudget(String shape, long budgetBytes, boolean spills)
            throws IOException {
        Random random = new Random(budgetBytes);
        long[] keys = IntStream.range(0, COUNT).mapToLong(i -> key(shape, i, random)).toArray();
        ByteBudget budget = new ByteBudget(budgetBytes);
        List<Integer> order = new ArrayList<>();
        try (SpillFolder folder = new SpillFolder(scratch);
                PairSort sort = new PairSort(budget, folder, COUNT)) {
            for (int i = 0; i < COUNT; i++) {
                sort.add(keys[i], i);
            }
            LoserTree<PairCursor> sorted = sort.sorted();
            for (PairCursor pair = sorted.next(); pair != null; pair = sorted.next()) {
                checkState(pair.prefix() == keys[(int) pair.value()]);
                order.add((int) pair.value());
            }
            assertThat(folder.filesMade() > 0).isEqualTo(spills);
        }
        assertThat(order)
                .isEqualTo(
                        IntStream.range(0, COUNT)
                                .boxed()
                                .sorted(Comparator.comparingLong(i -> keys[i]))
                                .toList());
        assertThat(budget.peak()).isLessThanOrEqualTo(budgetBytes);
        assertThat(budget.inFlight()).isZero();
        assertThat(scratch).isEmptyDirectory();
    }
}
