package io.chunkwise.ndarray.grid;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** An immutable set of indexes along one dimension, kept as sorted, separate ranges. */
@Internal
public final class IndexRanges {

    /** Start and exclusive end of each range. */
    private final long[] bounds;

    /** How many indexes precede each range, and then the total. */
    private final long[] indexesBefore;

    private IndexRanges(long[] bounds) {
        this.bounds = bounds;
        this.indexesBefore = new long[bounds.length / 2 + 1];
        for (int range = 0; range < rangeCount(); range++) {
            indexesBefore[range + 1] = indexesBefore[range] + end(range) - start(range);
        }
    }

    public static IndexRanges of(long start, long end) {
        return new IndexRanges(start < end ? new long[] {start, end} : new long[0]);
    }

    /** These indexes, which must not descend. */
    public static IndexRanges of(LongStream indexes) {
        Builder ranges = new Builder();
        indexes.forEachOrdered(index -> ranges.add(index, index + 1));
        return ranges.build();
    }

    public LongStream stream() {
        return LongStream.range(0, size()).map(this::get);
    }

    public boolean contains(long index) {
        int found = Arrays.binarySearch(bounds, index);
        return (found >= 0 ? found : -found - 2) % 2 == 0;
    }

    public int rangeCount() {
        return bounds.length / 2;
    }

    public long start(int range) {
        return bounds[2 * range];
    }

    public long end(int range) {
        return bounds[2 * range + 1];
    }

    public long size() {
        return indexesBefore[rangeCount()];
    }

    public boolean isEmpty() {
        return bounds.length == 0;
    }

    public long first() {
        return bounds[0];
    }

    /** One past the last index. */
    public long end() {
        return bounds[bounds.length - 1];
    }

    /** The index at this position in the set, counted from 0. */
    public long get(long ordinal) {
        int range = rangeOf(ordinal);
        return start(range) + ordinal - indexesBefore[range];
    }

    /** How many consecutive indexes there are from {@code get(ordinal)} on. */
    public long runFrom(long ordinal) {
        return indexesBefore[rangeOf(ordinal) + 1] - ordinal;
    }

    private int rangeOf(long ordinal) {
        int found = bounds.length == 2 ? 0 : Arrays.binarySearch(indexesBefore, ordinal);
        return found >= 0 ? found : -found - 2;
    }

    public IndexRanges intersect(IndexRanges other) {
        Builder common = new Builder();
        for (int range = 0; range < rangeCount(); range++) {
            int found = Arrays.binarySearch(other.bounds, start(range));
            for (int theirs = (found >= 0 ? found + 1 : -found - 1) / 2;
                    theirs < other.rangeCount() && other.start(theirs) < end(range);
                    theirs++) {
                common.add(
                        Math.max(start(range), other.start(theirs)),
                        Math.min(end(range), other.end(theirs)));
            }
        }
        return common.build();
    }

    public IndexRanges union(IndexRanges other) {
        Builder both = new Builder();
        for (int mine = 0, theirs = 0; mine < rangeCount() || theirs < other.rangeCount(); ) {
            if (theirs == other.rangeCount()
                    || (mine < rangeCount() && start(mine) <= other.start(theirs))) {
                both.add(start(mine), end(mine++));
            } else {
                both.add(other.start(theirs), other.end(theirs++));
            }
        }
        return both.build();
    }

    /** The numbers of the tiles of this length that hold any of the indexes. */
    public IndexRanges tiles(long length) {
        Builder tiles = new Builder();
        for (int range = 0; range < rangeCount(); range++) {
            tiles.add(start(range) / length, (end(range) - 1) / length + 1);
        }
        return tiles.build();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof IndexRanges ranges && Arrays.equals(bounds, ranges.bounds);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bounds);
    }

    @Override
    public String toString() {
        return IntStream.range(0, rangeCount())
                .mapToObj(range -> "[" + start(range) + ", " + end(range) + ")")
                .collect(Collectors.joining(" "));
    }

    /** Collects ranges in order of their starts. */
    public static final class Builder {
        private long[] bounds = new long[2];
        private int length;

        public Builder add(long start, long end) {
            if (length > 0 && start <= bounds[length - 1]) {
                bounds[length - 1] = Math.max(end, bounds[length - 1]);
            } else if (start < end) {
                if (length == bounds.length) {
                    bounds = Arrays.copyOf(bounds, 2 * length);
                }
                bounds[length++] = start;
                bounds[length++] = end;
            }
            return this;
        }

        public int rangeCount() {
            return length / 2;
        }

        public IndexRanges build() {
            return new IndexRanges(Arrays.copyOf(bounds, length));
        }
    }
}
