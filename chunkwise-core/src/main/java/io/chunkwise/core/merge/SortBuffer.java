package io.chunkwise.core.merge;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;

/** Records in memory, and their stable sort. */
final class SortBuffer {

    private static final int PAGE = 32 << 10;

    /**
     * The overhead of a record: its address and a word of its key, a copy of both for the radix
     * sort, and room for the array of addresses to grow.
     */
    private static final int INDEX_BYTES = 5 * Long.BYTES;

    private static final int KEY_BYTES_PER_WORD = 7;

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
        private final RadixSort radix = new RadixSort(count);

        void run() {
            Deque<Tie> ties = new ArrayDeque<>(List.of(new Tie(0, count, 0)));
            while (!ties.isEmpty()) {
                Tie tie = ties.pop();
                loadWords(tie);
                radix.sort(words, addresses, tie.from, tie.to);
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
         * A word is seven bytes of the key and a count of the key's remaining bytes. The count
         * sorts a key before the longer keys that start with it.
         */
        private void loadWords(Tie tie) {
            for (int i = tie.from; i < tie.to; i++) {
                byte[] records = pages.get((int) (addresses[i] >>> 32));
                int start = (int) addresses[i];
                int left = (int) RecordCursor.LENGTHS.get(records, start) - tie.depth;
                long word = KeyBytes.word(records, start + RecordCursor.HEADER + tie.depth, left);
                words[i] = ((word & ~0xFFL) | Math.min(left, Long.BYTES)) ^ Long.MIN_VALUE;
            }
        }
    }
}
