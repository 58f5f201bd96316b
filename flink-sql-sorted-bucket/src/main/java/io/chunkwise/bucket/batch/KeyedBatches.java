package io.chunkwise.bucket.batch;

import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.Axis;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Rows in the order of their keys, a batch of columns at a time. The rows of one key may go on in
 * the next batch.
 *
 * <p>A column is computed when it is first asked for, so one that nothing reads costs nothing. It
 * is valid until the next {@link #advance}. The objects in it are never changed, and may be kept.
 */
@Internal
public abstract class KeyedBatches implements Closeable {

    private static final int MOST_ROWS = 4096;
    static final int BATCH_BYTES = 1 << 20;

    private final RowType type;
    private final Axis axis = new Axis(0);
    private final BatchColumn[] columns;
    private final BatchKeys alignedKeys = new BatchKeys();
    private @Nullable BatchKeys keys;
    private boolean ended;

    protected KeyedBatches(RowType type) {
        this.type = type;
        this.columns = new BatchColumn[type.getFieldCount()];
        Arrays.setAll(
                columns,
                position ->
                        new BatchColumn(Axes.of(axis), type.getTypeAt(position)) {
                            @Override
                            protected Vector compute(Vector into) {
                                return into.size == 0 ? into : computeColumn(position, into);
                            }
                        });
    }

    /** Moves to the next batch, which is never empty, and says whether there is one. */
    public final boolean advance() throws IOException {
        int size = ended ? 0 : nextBatch();
        ended = size == 0;
        keys = null;
        axis.move(size);
        return !ended;
    }

    public final RowType type() {
        return type;
    }

    /**
     * The number of rows in the current batch, which is 0 before the first batch and after the
     * last.
     */
    public final int size() {
        return axis.length();
    }

    public final Vector column(int position) {
        return columns[position].values();
    }

    public final BatchKeys keys() {
        if (keys == null) {
            keys = size() == 0 ? alignedKeys : computeKeys(alignedKeys.reset(size()));
        }
        return keys;
    }

    /** The axis of every batch, for the evaluator of expressions. */
    public final Axes axes() {
        return Axes.of(axis);
    }

    /** The columns by their positions, for the evaluator of expressions. */
    public final Map<Integer, BatchColumn> columns() {
        return IntStream.range(0, columns.length)
                .boxed()
                .collect(Collectors.toMap(at -> at, at -> columns[at]));
    }

    /** About how much memory a row of the current batch takes. */
    public abstract long rowBytes();

    /**
     * Does not close the inputs, because the split's workspace closes everything that was opened.
     */
    @Override
    public void close() throws IOException {}

    /** Prepares the next batch, and returns its number of rows, or 0 at the end. */
    protected abstract int nextBatch() throws IOException;

    /** Fills and returns {@code into}, or returns another vector that already holds the values. */
    protected abstract Vector computeColumn(int position, Vector into);

    /** Fills and returns {@code into}, or returns another object that already holds the keys. */
    protected abstract BatchKeys computeKeys(BatchKeys into);

    /** Goes back to before the first batch. */
    final void reopen() {
        ended = false;
        keys = null;
        axis.move(0);
    }

    /** How many rows of this size make a batch. */
    static int batchRows(long rowBytes) {
        return (int) Math.max(1, Math.min(MOST_ROWS, BATCH_BYTES / Math.max(1, rowBytes)));
    }
}
