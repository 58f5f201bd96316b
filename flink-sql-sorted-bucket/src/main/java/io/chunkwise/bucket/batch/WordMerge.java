package io.chunkwise.bucket.batch;

/**
 * Merges sorted lists of distinct words, two lists at a time. A word is a long with at most {@link
 * #BITS} bits, so that differences cannot overflow.
 *
 * <p>The processor cannot predict which list has the next word, so the loop has no branch on it.
 * Each step then depends on the one before. Merging from both ends at once gives the processor two
 * independent chains of steps.
 */
final class WordMerge {

    static final int BITS = 61;

    // Each list lies between these two guard values, so that no step needs to test for its end.
    private static final long BELOW_ALL = -1;
    private static final long ABOVE_ALL = 1L << BITS;

    private long[] words = {};
    private long[] spare = {};
    private int[] lengths = {};
    private int lists;
    private int used;

    void reset(int mostLists, int totalWords) {
        if (words.length < totalWords + 2 * mostLists) {
            words = new long[totalWords + 2 * mostLists];
            spare = new long[words.length];
        }
        lengths = lengths.length < mostLists ? new int[mostLists] : lengths;
        lists = 0;
        used = 0;
    }

    /** The array that lists are written to, and that holds the result from index 1 on. */
    long[] words() {
        return words;
    }

    /** Adds a list that is not empty, and returns where the caller must write it. */
    int addList(int length) {
        int start = used + 1;
        lengths[lists++] = length;
        used = enclose(words, start, length);
        return start;
    }

    void merge() {
        while (lists > 1) {
            int source = 1;
            int target = 1;
            for (int list = 0; list < lists; list += 2) {
                int first = lengths[list];
                int second = list + 1 < lists ? lengths[list + 1] : 0;
                if (second == 0) {
                    System.arraycopy(words, source, spare, target, first);
                } else {
                    merge(words, source, first, second, spare, target);
                }
                lengths[list / 2] = first + second;
                source += first + second + 4;
                target = enclose(spare, target, first + second) + 1;
            }
            lists = (lists + 1) / 2;
            long[] merged = spare;
            spare = words;
            words = merged;
        }
    }

    /** Returns the index after the list's second guard. */
    private static int enclose(long[] array, int start, int length) {
        array[start - 1] = BELOW_ALL;
        array[start + length] = ABOVE_ALL;
        return start + length + 1;
    }

    private static void merge(
            long[] in, int start, int firstLength, int secondLength, long[] out, int target) {
        int firstLow = start;
        int firstHigh = start + firstLength - 1;
        int secondLow = start + firstLength + 2;
        int secondHigh = secondLow + secondLength - 1;
        int last = target + firstLength + secondLength - 1;
        // If the number of words is odd, both ends write the middle word.
        for (int step = 0, steps = (firstLength + secondLength + 1) / 2; step < steps; step++) {
            long low = in[firstLow];
            long lowGap = in[secondLow] - low;
            long secondIsLower = lowGap >> 63;
            out[target + step] = low + (lowGap & secondIsLower);
            firstLow += 1 + (int) secondIsLower;
            secondLow -= (int) secondIsLower;

            long high = in[firstHigh];
            long highGap = high - in[secondHigh];
            long secondIsHigher = highGap >> 63;
            out[last - step] = high - (highGap & secondIsHigher);
            firstHigh -= 1 + (int) secondIsHigher;
            secondHigh += (int) secondIsHigher;
        }
    }
}
