package io.chunkwise.core.merge;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;

/** Records in memory, and their stable sort. */
final class SortBuffer {

    private static final int PAGE = 32 << 10;

    /** An address and a word of the key, twice while they are sorted, and room to grow. */
    private static final int INDEX_BYTES = 5 * Long.BYTES;

    private static final int KEY_BYTES_PER_WORD = 7;
    private static final int FEW = 48;

    private final List<byte[]> pages = new ArrayList<>();
    private byte[] page = new byte[0];
    private int used;
    private long pageBytes;

    /** For each record, its page in the high half and its offset in the low. */
    private long[] addresses = new long[64];

    private int count;

    long bytes() {
        return pageBytes + (long) count * INDEX_BYTES;
    }

    void add(byte[] key, int keyLength, byte[] value, int valueOffset, int valueLength) {
        int length = Math.addExact(RecordCursor.HEADER + keyLength, valueLength);
        if (page.length - used < length) {
            page = new byte[Math.max(PAGE, length)];
            pages.add(page);
            pageBytes += page.length;
            used = 0;
        }
        if (count == addresses.length) {
            addresses = Arrays.copyOf(addresses, 2 * count);
        }
        addresses[count++] = (long) (pages.size() - 1) << 32 | used;
        RecordCursor.LENGTHS.set(page, used, keyLength);
        RecordCursor.LENGTHS.set(page, used + Integer.BYTES, valueLength);
        System.arraycopy(key, 0, page, used + RecordCursor.HEADER, keyLength);
        System.arraycopy(value, valueOffset, page, used + length - valueLength, valueLength);
        used += length;
    }

    RecordCursor sorted() {
        new Sort().run();
        return new RecordCursor() {
            private int next;

            @Override
            public boolean advance() {
                if (next == count) {
                    return false;
                }
                long address = addresses[next++];
                pointTo(pages.get((int) (address >>> 32)), (int) address);
                return true;
            }

            @Override
            public void close() {}
        };
    }

    /** Records whose keys agree in their first {@code depth} bytes. */
    private record Tie(int from, int to, int depth) {}

    /** Sorts by one word of the keys at a time, so that comparing never follows an address. */
    private final class Sort {
        private final long[] words = new long[count];
        private final long[] spareWords = new long[count];
        private final long[] spareAddresses = new long[count];

        void run() {
            Deque<Tie> ties = new ArrayDeque<>(List.of(new Tie(0, count, 0)));
            while (!ties.isEmpty()) {
                Tie tie = ties.pop();
                long varying = loadWords(tie);
                if (tie.to - tie.from <= FEW) {
                    insertionSort(tie.from, tie.to);
                } else {
                    for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
                        if ((varying >>> shift & 0xFF) != 0) {
                            sortByByte(tie.from, tie.to, shift);
                        }
                    }
                }
                int from = tie.from;
                for (int to = from + 1; to <= tie.to; to++) {
                    if (to == tie.to || words[to] != words[from]) {
                        if (to - from > 1 && (words[from] & 0xFF) > KEY_BYTES_PER_WORD) {
                            ties.push(new Tie(from, to, tie.depth + KEY_BYTES_PER_WORD));
                        }
                        from = to;
                    }
                }
            }
        }

        /**
         * A word is seven bytes of the key and a count of what is left, which puts a key before its
         * extensions. Returns the bits in which the words differ.
         */
        private long loadWords(Tie tie) {
            long varying = 0;
            for (int i = tie.from; i < tie.to; i++) {
                byte[] records = pages.get((int) (addresses[i] >>> 32));
                int start = (int) addresses[i];
                int left = (int) RecordCursor.LENGTHS.get(records, start) - tie.depth;
                long word = KeyBytes.word(records, start + RecordCursor.HEADER + tie.depth, left);
                words[i] = (word & ~0xFFL) | Math.min(left, Long.BYTES);
                varying |= words[i] ^ words[tie.from];
            }
            return varying;
        }

        private void insertionSort(int from, int to) {
            for (int i = from + 1; i < to; i++) {
                long word = words[i];
                long address = addresses[i];
                int at = i;
                for (; at > from && Long.compareUnsigned(words[at - 1], word) > 0; at--) {
                    words[at] = words[at - 1];
                    addresses[at] = addresses[at - 1];
                }
                words[at] = word;
                addresses[at] = address;
            }
        }

        private void sortByByte(int from, int to, int shift) {
            int[] starts = new int[257];
            for (int i = from; i < to; i++) {
                starts[(int) (words[i] >>> shift & 0xFF) + 1]++;
            }
            Arrays.setAll(starts, digit -> digit == 0 ? 0 : starts[digit - 1] + starts[digit]);
            for (int i = from; i < to; i++) {
                int at = starts[(int) (words[i] >>> shift & 0xFF)]++;
                spareWords[at] = words[i];
                spareAddresses[at] = addresses[i];
            }
            System.arraycopy(spareWords, 0, words, from, to - from);
            System.arraycopy(spareAddresses, 0, addresses, from, to - from);
        }
    }
}
