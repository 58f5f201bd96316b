package io.chunkwise.core.merge;

import java.util.Arrays;

/**
 * Stably sorts signed keys, and a value beside each. It divides them by the top digit of the range
 * that they span, so that the parts soon fit in the processor's cache, and keys cost the same
 * however many bits they use.
 */
final class RadixSort {

    private static final int FEW = 32;

    /** A longer digit would scatter the keys to more places than the processor's cache holds. */
    private static final int MOST_DIGIT_BITS = 10;

    private final long[] spareKeys;
    private final long[] spareValues;

    /** The counts at each depth. A digit has six bits or more, unless it is the last. */
    private final int[][] counts = new int[Long.SIZE / 6 + 1][(1 << MOST_DIGIT_BITS) + 1];

    /**
     * @param capacity the most keys in one call
     */
    RadixSort(int capacity) {
        this.spareKeys = new long[capacity];
        this.spareValues = new long[capacity];
    }

    void sort(long[] keys, long[] values, int from, int to) {
        divide(keys, values, from, to, 0);
        insertionSort(keys, values, from, to);
    }

    /**
     * Sorts the keys into small groups that are in order among each other. The insertion sort then
     * orders each group.
     */
    private void divide(long[] keys, long[] values, int from, int to, int depth) {
        if (to - from <= FEW || isSorted(keys, from, to)) {
            return;
        }
        long least = Long.MAX_VALUE;
        long most = Long.MIN_VALUE;
        for (int i = from; i < to; i++) {
            least = Math.min(least, keys[i]);
            most = Math.max(most, keys[i]);
        }
        int rangeBits = bits(most - least);
        int digitBits = Math.min(Math.min(MOST_DIGIT_BITS, bits(to - from)), rangeBits);
        int shift = rangeBits - digitBits;
        int[] ends = counts[depth];
        Arrays.fill(ends, 0, (1 << digitBits) + 1, 0);
        for (int i = from; i < to; i++) {
            ends[(int) ((keys[i] - least) >>> shift) + 1]++;
        }
        for (int digit = 1; digit < 1 << digitBits; digit++) {
            ends[digit] += ends[digit - 1];
        }
        for (int i = from; i < to; i++) {
            int at = ends[(int) ((keys[i] - least) >>> shift)]++;
            spareKeys[at] = keys[i];
            spareValues[at] = values[i];
        }
        System.arraycopy(spareKeys, 0, keys, from, to - from);
        System.arraycopy(spareValues, 0, values, from, to - from);
        for (int digit = 0, start = 0; digit < 1 << digitBits; start = ends[digit++]) {
            if (ends[digit] - start > FEW) {
                divide(keys, values, from + start, from + ends[digit], depth + 1);
            }
        }
    }

    private static int bits(long unsigned) {
        return Long.SIZE - Long.numberOfLeadingZeros(unsigned);
    }

    private static boolean isSorted(long[] keys, int from, int to) {
        for (int i = from + 1; i < to; i++) {
            if (keys[i - 1] > keys[i]) {
                return false;
            }
        }
        return true;
    }

    private static void insertionSort(long[] keys, long[] values, int from, int to) {
        for (int i = from + 1; i < to; i++) {
            long key = keys[i];
            long value = values[i];
            int at = i;
            for (; at > from && keys[at - 1] > key; at--) {
                keys[at] = keys[at - 1];
                values[at] = values[at - 1];
            }
            keys[at] = key;
            values[at] = value;
        }
    }
}
