package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.memory.HeapShare;

import org.junit.jupiter.api.Test;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

class PartialAllowanceTest {

    private static final long HEAP = HeapShare.wholeHeap();

    private final Set<PartialAllowance> open = new HashSet<>();

    private static void assertAllows(PartialAllowance allowance, long bytes) {
        assertThat(allowance.isExceededBy(bytes)).isFalse();
        assertThat(allowance.isExceededBy(bytes + 1)).isTrue();
    }

    @Test
    void readersShareAnEighthOfTheHeapButEachKeepsAThirtySecond() {
        PartialAllowance first = new PartialAllowance(HEAP, open);
        assertAllows(first, HEAP / 8);

        List<PartialAllowance> others =
                Stream.generate(() -> new PartialAllowance(HEAP, open)).limit(7).toList();
        assertAllows(first, HEAP / 32);

        others.stream().skip(1).forEach(PartialAllowance::close);
        assertAllows(first, HEAP / 16);
    }

    @Test
    void aSmallBudgetLimitsEvenTheOnlyReader() {
        assertAllows(new PartialAllowance(1000, open), 4000);
    }
}
