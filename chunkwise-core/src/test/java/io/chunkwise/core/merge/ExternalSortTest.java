package io.chunkwise.core.merge;

import io.chunkwise.core.memory.ByteBudget;

import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

import static org.assertj.core.api.Assertions.assertThat;

class ExternalSortTest {

    @TempDir Path scratch;

    @ParameterizedTest
    @CsvSource({"0,200000,false", "30000,30000000,false", "30000,200000,true"})
    void sortsStablyByUnsignedBytes(int count, long budgetBytes, boolean spills)
            throws IOException {
        Random random = new Random(count);
        byte[] alphabet = {0, 0, 0, 0, 1, -1};
        List<byte[]> keys = new ArrayList<>();
        ByteBudget budget = new ByteBudget(budgetBytes);
        List<Integer> order = new ArrayList<>();
        try (SpillFolder folder = new SpillFolder(scratch);
                ExternalSort sort = new ExternalSort(budget, folder)) {
            for (int i = 0; i < count; i++) {
                byte[] key = new byte[i == 7 ? 40_000 : random.nextInt(20)];
                for (int at = 0; at < key.length; at++) {
                    key[at] = alphabet[random.nextInt(alphabet.length)];
                }
                keys.add(key);
                sort.add(key, key.length, ByteBuffer.allocate(5).putInt(1, i).array(), 1, 4);
            }
            LoserTree<RecordCursor> sorted = sort.sorted();
            for (RecordCursor next = sorted.next(); next != null; next = sorted.next()) {
                order.add(ByteBuffer.wrap(next.array()).getInt(next.valueOffset()));
            }
            assertThat(folder.filesMade() > 0).isEqualTo(spills);
        }

        assertThat(order)
                .isEqualTo(
                        IntStream.range(0, count)
                                .boxed()
                                .sorted(Comparator.comparing(keys::get, Arrays::compareUnsigned))
                                .toList());
        assertThat(budget.peak()).isLessThanOrEqualTo(budgetBytes);
        assertThat(budget.inFlight()).isZero();
        assertThat(scratch).isEmptyDirectory();
    }
}
