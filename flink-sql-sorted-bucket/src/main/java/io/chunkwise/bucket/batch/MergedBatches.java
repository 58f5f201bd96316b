package io.chunkwise.bucket.batch;

import io.chunkwise.core.merge.Cursor;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * The rows of several sorted inputs. Equal keys come in the order of their inputs.
 *
 * <p>Each round takes the rows up to the smallest of the keys with which the inputs' batches end,
 * and so uses up one batch. What is merged is one long for each row, called its word: the leading
 * bits of the row's key, followed by a reference to the row. The columns are then copied once,
 * whatever the number of inputs.
 */
@Internal
public final class MergedBatches extends KeyedBatches {

    private final KeyedBatches[] inputs;
    private final BatchKeys[] keys;
    private final Vector[] sources;

    // The current round has each input's rows from its start up to its end.
    private final int[] starts;
    private final int[] ends;

    private final WordMerge words = new WordMerge();
    private final Interleaving order = new Interleaving();
    private int rowBits;
    private long rowBytes;

    // If the words hold whole keys, a row's key is the round's lowest key plus the key bits of the
    // row's word.
    private boolean wordsAreKeys;
    private long lowest;
    private int referenceBits;

    private MergedBatches(RowType type, List<? extends KeyedBatches> inputs) {
        super(type);
        this.inputs = inputs.toArray(KeyedBatches[]::new);
        this.keys = new BatchKeys[inputs.size()];
        this.sources = new Vector[inputs.size()];
        this.starts = new int[inputs.size()];
        this.ends = new int[inputs.size()];
    }

    public static KeyedBatches of(RowType type, List<? extends KeyedBatches> inputs) {
        return inputs.size() == 1 ? inputs.get(0) : new MergedBatches(type, inputs);
    }

    @Override
    public long rowBytes() {
        return rowBytes;
    }

    @Override
    protected int nextBatch() throws IOException {
        return order.isUsedUp() && !nextRound() ? 0 : order.nextSlice(batchRows(rowBytes));
    }

    @Override
    protected Vector computeColumn(int position, Vector into) {
        Arrays.setAll(sources, input -> inputs[input].column(position));
        return order.take(sources, into);
    }

    @Override
    protected BatchKeys computeKeys(BatchKeys into) {
        if (!wordsAreKeys) {
            return order.take(keys, into);
        }
        long[] merged = words.words();
        long[] prefixes = into.prefixes;
        for (int row = 0, first = 1 + order.sliceStart(), size = size(); row < size; row++) {
            prefixes[row] = lowest + (merged[first + row] >>> referenceBits);
        }
        return into;
    }

    private boolean nextRound() throws IOException {
        int limiting = -1;
        rowBits = 0;
        rowBytes = 0;
        for (int input = 0; input < inputs.length; input++) {
            KeyedBatches batch = inputs[input];
            if (ends[input] == batch.size()) {
                batch.advance();
                ends[input] = 0;
            }
            starts[input] = ends[input];
            keys[input] = batch.keys();
            rowBits = Math.max(rowBits, Interleaving.bitsFor(batch.size()));
            rowBytes = Math.max(rowBytes, batch.rowBytes());
            if (batch.size() > 0
                    && (limiting < 0
                            || keys[input].compare(
                                            batch.size() - 1, keys[limiting], lastRow(limiting))
                                    < 0)) {
                limiting = input;
            }
        }
        if (limiting < 0) {
            return false;
        }
        int count = 0;
        int first = limiting;
        for (int input = 0; input < inputs.length; input++) {
            // The limiting input may have more rows of its last key, which later inputs must await.
            ends[input] =
                    keys[input].firstAbove(
                            starts[input],
                            inputs[input].size(),
                            keys[limiting],
                            lastRow(limiting),
                            input > limiting);
            count += ends[input] - starts[input];
            if (ends[input] > starts[input]
                    && keys[input].compare(starts[input], keys[first], starts[first]) < 0) {
                first = input;
            }
        }
        sort(count, first, limiting);
        return true;
    }

    private int lastRow(int input) {
        return inputs[input].size() - 1;
    }

    /** Orders the round's rows, given the inputs that have its smallest and its largest key. */
    private void sort(int count, int first, int last) {
        referenceBits = rowBits + Interleaving.bitsFor(inputs.length);
        checkState(referenceBits < Integer.SIZE, "%s inputs are too many to merge.", inputs.length);
        byte[] smallest = keys[first].rest(starts[first]);
        // A rest of one byte means an integer key, whose prefix is the whole key. For other keys
        // the words skip the leading bytes that all keys of the round share.
        int skipped =
                smallest.length == 1
                        ? -1
                        : Math.max(0, Arrays.mismatch(smallest, keys[last].rest(lastRow(last))));
        lowest = prefix(keys[first], starts[first], skipped);
        long spread = prefix(keys[last], lastRow(last), skipped) - lowest;
        int dropped =
                Math.max(
                        0,
                        Long.SIZE
                                - Long.numberOfLeadingZeros(spread)
                                + referenceBits
                                - WordMerge.BITS);

        wordsAreKeys = dropped == 0;
        words.reset(inputs.length, count);
        for (int input = 0; input < inputs.length; input++) {
            if (ends[input] > starts[input]) {
                addList(input, skipped, dropped);
                wordsAreKeys &= keys[input].areNumbers();
            }
        }
        words.merge();

        long[] merged = words.words();
        int[] references = order.reset(count, rowBits);
        int mask = (1 << referenceBits) - 1;
        for (int i = 0; i < count; i++) {
            references[i] = (int) merged[i + 1] & mask;
        }
        for (int from = 0, to; !wordsAreKeys && from < count; from = to) {
            to = from + 1;
            while (to < count && (merged[to + 1] ^ merged[from + 1]) >>> referenceBits == 0) {
                to++;
            }
            settleTies(references, from, to);
        }
    }

    private void addList(int input, int skipped, int dropped) {
        int offset = words.addList(ends[input] - starts[input]) - starts[input];
        long[] list = words.words();
        BatchKeys own = keys[input];
        int inputBits = input << rowBits;
        for (int row = starts[input], end = ends[input]; row < end; row++) {
            list[offset + row] =
                    (((prefix(own, row, skipped) - lowest) >>> dropped) << referenceBits)
                            | (inputBits + row);
        }
    }

    private static long prefix(BatchKeys keys, int row, int skipped) {
        return skipped < 0
                ? keys.prefixes[row]
                : Cursor.prefixOf(keys.rest(row), skipped, keys.rest(row).length - skipped);
    }

    /**
     * Orders rows whose words have equal key bits by their whole keys. Those are usually equal too,
     * so it first checks whether a sort is needed.
     */
    private void settleTies(int[] references, int from, int to) {
        for (int at = from + 1; at < to; at++) {
            if (compare(references[at - 1], references[at]) > 0) {
                SmallSort.sort(references, from, to, this::compare);
                return;
            }
        }
    }

    private int compare(int one, int other) {
        int mask = (1 << rowBits) - 1;
        return keys[one >>> rowBits].compare(one & mask, keys[other >>> rowBits], other & mask);
    }
}
