package io.chunkwise.index.lookup;

import io.chunkwise.index.btree.Key;
import io.chunkwise.index.btree.KeyReader;
import io.chunkwise.index.btree.KeyType;
import io.chunkwise.index.dataset.ArrowMemory;
import io.chunkwise.index.dataset.Batch;

import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/** Keys and their row ids, searchable by key: a page of a btree, or a window of unindexed rows. */
final class Page implements AutoCloseable {

    private final Batch batch;
    private final KeyReader keys;
    private final LongBuffer rowIds;
    private final IntUnaryOperator order;
    private final long bytes;

    private Page(Batch batch, KeyType keyType, IntUnaryOperator order, long bytes) {
        this.batch = batch;
        this.keys = new KeyReader(keyType, batch.columns().get(0));
        this.rowIds = ArrowMemory.view(batch.columns().get(1).getDataBuffer()).asLongBuffer();
        this.order = order;
        this.bytes = bytes;
    }

    static Page ofSorted(Batch batch, KeyType keyType) {
        return new Page(batch, keyType, IntUnaryOperator.identity(), batch.bytes());
    }

    static Page ofUnsorted(Batch batch, KeyType keyType) {
        Key[] all = new Key[batch.rows()];
        KeyReader reader = new KeyReader(keyType, batch.columns().get(0));
        Arrays.setAll(all, row -> reader.read(row).copy());
        int[] order =
                IntStream.range(0, all.length)
                        .boxed()
                        .sorted((one, other) -> Key.compare(all[one], all[other]))
                        .mapToInt(Integer::intValue)
                        .toArray();
        return new Page(
                batch,
                keyType,
                rank -> order[rank],
                batch.bytes() + (long) Integer.BYTES * order.length);
    }

    int rows() {
        return batch.rows();
    }

    long bytes() {
        return bytes;
    }

    /** The key of a row, valid until the next call. */
    Key key(int row) {
        return keys.read(row);
    }

    long rowId(int row) {
        return rowIds.get(row);
    }

    void find(Key key, LongConsumer found) {
        int low = 0;
        int high = batch.rows();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (compareAt(middle, key) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        for (int rank = low; rank < batch.rows() && compareAt(rank, key) == 0; rank++) {
            found.accept(rowId(order.applyAsInt(rank)));
        }
    }

    @Override
    public void close() {
        batch.close();
    }

    private int compareAt(int rank, Key key) {
        return Key.compare(keys.read(order.applyAsInt(rank)), key);
    }
}
