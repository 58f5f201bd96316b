package io.chunkwise.bucket.batch;

import io.chunkwise.bucket.rows.KeyBuffer;
import io.chunkwise.bucket.rows.KeyedRows;

import java.io.IOException;

/**
 * The side of a merge join that is not streamed. All its rows of one key must be available
 * together.
 *
 * <p>The input's batches are normally passed on as they are. But the last key of a batch may
 * continue in the next batch, so when the join needs that key, its rows are stored in a {@link
 * KeyBuffer} and returned as a separate batch. A stored key that fills more than one batch is
 * called hot, and is read a batch at a time.
 */
final class Partners {

    private final KeyedBatches input;
    private final BatchRows inputRows;
    private final KeyBuffer buffer;
    private final StoredRows storedRows;
    private final RowBatches storedBatches;
    private final BatchKeys storedKey = new BatchKeys();
    private boolean isStored;
    private boolean isHot;
    private int unfinishedKey;

    Partners(KeyedBatches input, KeyBuffer buffer) {
        this.input = input;
        this.inputRows = new BatchRows(input);
        this.buffer = buffer;
        this.storedRows = new StoredRows(buffer);
        this.storedBatches = new RowBatches(input.type(), storedRows);
    }

    /** The current batch. Unless the key is hot, it is empty only at the start and at the end. */
    KeyedBatches batch() {
        return isStored ? storedBatches : input;
    }

    /** The first row of the current batch whose key may continue in the next batch. */
    int unfinishedKey() {
        return unfinishedKey;
    }

    /** Moves to the next batch, and returns its first row that has not been stored. */
    int next() throws IOException {
        int first = 0;
        if (!isStored) {
            input.advance();
        } else if (input.size() > 0) {
            first = inputRows.position();
        }
        isStored = false;
        isHot = false;
        unfinishedKey =
                input.keys()
                        .firstAbove(
                                first,
                                input.size(),
                                input.keys(),
                                input.size() - 1,
                                /* orEqual= */ true);
        return first;
    }

    /** Stores all rows of the key that starts at this row, and makes them the current batch. */
    void storeKeyAt(int row, boolean firstOnly) throws IOException {
        inputRows.enter(row);
        storedKey.reset(1).set(0, inputRows.prefix(), inputRows.rest());
        buffer.load(inputRows, firstOnly);
        isStored = true;
        unfinishedKey = Integer.MAX_VALUE;
        rewindHotKey();
        storedBatches.advance();
        isHot = !storedBatches.isLast();
        if (isHot) {
            rewindHotKey();
        }
    }

    boolean isHot() {
        return isHot;
    }

    BatchKeys hotKey() {
        return storedKey;
    }

    /** Moves to the hot key's next batch, and says whether there is one. */
    boolean nextOfHotKey() throws IOException {
        return storedBatches.advance();
    }

    void rewindHotKey() {
        storedRows.next = 0;
        storedBatches.restart(storedRows);
    }

    private final class StoredRows extends KeyedRows {

        private final KeyBuffer.RowReader reader;
        private long next;

        StoredRows(KeyBuffer buffer) {
            this.reader = buffer.newReader();
        }

        @Override
        public boolean advance() throws IOException {
            return next < buffer.size()
                    && setCurrent(storedKey.prefix(0), storedKey.rest(0), reader.row(next++));
        }
    }
}
