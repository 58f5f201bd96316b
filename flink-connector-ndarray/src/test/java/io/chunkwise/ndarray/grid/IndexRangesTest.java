package io.chunkwise.ndarray.grid;

import org.junit.jupiter.api.Test;

import java.util.BitSet;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static org.assertj.core.api.Assertions.assertThat;

class IndexRangesTest {

    @Test
    void behavesAsABitSet() {
        Random random = new Random(3);
        for (int round = 0; round < 2000; round++) {
            BitSet one = BitSet.valueOf(new long[] {random.nextLong() >>> random.nextInt(64)});
            BitSet other = BitSet.valueOf(new long[] {random.nextLong() << random.nextInt(64)});
            int tile = 1 + random.nextInt(9);
            assertThat(indexes(ranges(one).intersect(ranges(other))))
                    .isEqualTo(one.stream().filter(other::get).toArray());
            assertThat(indexes(ranges(one).union(ranges(other))))
                    .isEqualTo(
                            IntStream.concat(one.stream(), other.stream())
                                    .distinct()
                                    .sorted()
                                    .toArray());
            assertThat(indexes(ranges(one).tiles(tile)))
                    .isEqualTo(one.stream().map(index -> index / tile).distinct().toArray());
        }
    }

    private static IndexRanges ranges(BitSet bits) {
        IndexRanges.Builder builder = new IndexRanges.Builder();
        bits.stream().forEach(index -> builder.add(index, index + 1L));
        return builder.build();
    }

    private static int[] indexes(IndexRanges ranges) {
        return LongStream.range(0, ranges.size())
                .mapToInt(ordinal -> (int) ranges.get(ordinal))
                .toArray();
    }
}
