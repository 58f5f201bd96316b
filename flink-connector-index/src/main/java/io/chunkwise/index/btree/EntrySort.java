package io.chunkwise.index.btree;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.ExternalSort;
import io.chunkwise.core.merge.LoserTree;
import io.chunkwise.core.merge.PairCursor;
import io.chunkwise.core.merge.PairSort;
import io.chunkwise.core.merge.RecordCursor;
import io.chunkwise.core.merge.SpillFolder;

import java.io.Closeable;
import java.io.IOException;

/** Sorts keys that are not NULL, and their row addresses, with spilling. */
sealed interface EntrySort extends Closeable {

    static EntrySort of(KeyType keyType, long rows, ByteBudget budget, SpillFolder spills) {
        return keyType.isNumber()
                ? new OfNumbers(new PairSort(budget, spills, rows))
                : new OfBytes(new ExternalSort(budget, spills), new Key());
    }

    /** The approximate bytes that an entry takes, including the sort's overhead. */
    static int entryBytes(KeyType keyType) {
        return keyType.isNumber() ? PairSort.PAIR_BYTES + 2 : 80;
    }

    void add(Key key, long address) throws IOException;

    void drainTo(SegmentWriter writer) throws IOException, InterruptedException;

    /** For keys that fit in one {@code long}. */
    record OfNumbers(PairSort sort) implements EntrySort {
        @Override
        public void add(Key key, long address) throws IOException {
            sort.add(key.word(0) ^ Long.MIN_VALUE, address);
        }

        @Override
        public void drainTo(SegmentWriter writer) throws IOException, InterruptedException {
            LoserTree<PairCursor> sorted = sort.sorted();
            Key key = new Key();
            key.resize(Long.BYTES);
            for (PairCursor pair = sorted.next(); pair != null; pair = sorted.next()) {
                key.setWord(0, pair.prefix() ^ Long.MIN_VALUE);
                writer.add(key, pair.value());
            }
        }

        @Override
        public void close() throws IOException {
            sort.close();
        }
    }

    /**
     * For keys of any length.
     *
     * @param value holds an address as bytes
     */
    record OfBytes(ExternalSort sort, Key value) implements EntrySort {
        @Override
        public void add(Key key, long address) throws IOException {
            value.setWord(0, address);
            sort.add(key.array, key.length, value.array, 0, Long.BYTES);
        }

        @Override
        public void drainTo(SegmentWriter writer) throws IOException, InterruptedException {
            LoserTree<RecordCursor> sorted = sort.sorted();
            Key key = new Key();
            for (RecordCursor record = sorted.next(); record != null; record = sorted.next()) {
                key.array = record.array();
                key.offset = record.keyOffset();
                key.length = record.keyLength();
                value.array = key.array;
                value.offset = record.valueOffset();
                writer.add(key, value.word(0));
            }
        }

        @Override
        public void close() throws IOException {
            sort.close();
        }
    }
}
