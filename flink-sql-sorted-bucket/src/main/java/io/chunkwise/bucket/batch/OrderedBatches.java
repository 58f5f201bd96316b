package io.chunkwise.bucket.batch;

import io.chunkwise.bucket.key.RowEncoder;
import io.chunkwise.bucket.rows.SortedRows;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;

/**
 * Keeps the order of the keys, and sorts the rows of each key by further columns.
 *
 * <p>Keys that lie within one batch are sorted there. The last key of a batch may go on for any
 * number of rows, so it passes through a sort that can spill.
 */
@Internal
public final class OrderedBatches extends KeyedBatches {

    private final KeyedBatches input;
    private final BatchRows rows;
    private final RowEncoder order;
    private final ByteBudget budget;
    private final SpillFolder spills;
    private final PickedRows sorted = new PickedRows();
    private final RowBatches lastKey;

    /** The encoded columns of one key's rows. Row i lies between the offsets i and i + 1. */
    private final DataOutputSerializer encoded = new DataOutputSerializer(256);

    private int[] offsets = {};
    private boolean started;
    private boolean rowsLeft;

    /** Set while the batches come from {@link #lastKey}. */
    private @Nullable SortedRows spilling;

    public OrderedBatches(
            KeyedBatches input, RowEncoder order, ByteBudget budget, SpillFolder spills) {
        super(input.type());
        this.input = input;
        this.rows = new BatchRows(input);
        this.order = order;
        this.budget = budget;
        this.spills = spills;
        this.lastKey = new RowBatches(input.type(), rows);
    }

    @Override
    public long rowBytes() {
        return spilling == null ? input.rowBytes() : lastKey.rowBytes();
    }

    @Override
    public void close() throws IOException {
        if (spilling != null) {
            spilling.close();
            spilling = null;
        }
    }

    @Override
    protected int nextBatch() throws IOException {
        if (spilling != null && lastKey.advance()) {
            return lastKey.size();
        }
        close();
        if (!started) {
            started = true;
            rowsLeft = rows.advance();
        }
        if (!rowsLeft) {
            return 0;
        }
        BatchKeys keys = input.keys();
        int from = rows.position();
        int to = keys.firstAbove(from, input.size(), keys, input.size() - 1, /* orEqual= */ true);
        return from < to ? sortInPlace(keys, from, to) : sortLastKey();
    }

    @Override
    protected Vector computeColumn(int position, Vector into) {
        return spilling == null
                ? sorted.take(input.column(position), into)
                : lastKey.column(position);
    }

    @Override
    protected BatchKeys computeKeys(BatchKeys into) {
        return spilling == null ? sorted.take(input.keys(), into, size()) : lastKey.keys();
    }

    private int sortInPlace(BatchKeys keys, int from, int to) throws IOException {
        int[] picked = sorted.reset(to - from);
        for (int row = from; row < to; row++) {
            picked[row - from] = row;
        }
        offsets = offsets.length <= to ? new int[to + 1] : offsets;
        for (int start = from, end; start < to; start = end) {
            end = keys.endOfKey(start, to);
            if (end - start > 1) {
                encode(start, end);
                SmallSort.sort(picked, start - from, end - from, this::compare);
            }
        }
        rows.moveTo(to);
        return to - from;
    }

    private void encode(int start, int end) throws IOException {
        encoded.clear();
        offsets[start] = 0;
        for (int row = start; row < end; row++) {
            rows.moveTo(row);
            order.encode(rows.row(), encoded);
            offsets[row + 1] = encoded.length();
        }
    }

    private int compare(int one, int other) {
        byte[] bytes = encoded.getSharedBuffer();
        return Arrays.compareUnsigned(
                bytes, offsets[one], offsets[one + 1], bytes, offsets[other], offsets[other + 1]);
    }

    private int sortLastKey() throws IOException {
        SortedRows sort = new SortedRows(type(), budget, spills);
        spilling = sort;
        long prefix = rows.prefix();
        byte[] rest = rows.rest();
        do {
            encoded.clear();
            order.encode(rows.row(), encoded);
            sort.add(rows, encoded.getSharedBuffer(), encoded.length());
            rowsLeft = rows.advance();
        } while (rowsLeft && rows.hasKey(prefix, rest));
        lastKey.restart(sort);
        lastKey.advance();
        return lastKey.size();
    }
}
