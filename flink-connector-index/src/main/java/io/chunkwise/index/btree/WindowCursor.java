package io.chunkwise.index.btree;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.prefetch.OrderedPrefetch;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.index.dataset.ArrowMemory;
import io.chunkwise.index.dataset.Batch;
import io.chunkwise.index.dataset.Window;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.Iterator;
import java.util.function.LongUnaryOperator;

import static java.util.Objects.requireNonNull;

/** The entries of windows that are read ahead under a budget, with their addresses mapped. */
final class WindowCursor extends EntryCursor {

    /**
     * A window costs twice its size while it loads, and another window is being consumed meanwhile.
     */
    private static final int WINDOWS_PER_BUDGET = 4;

    private static final long LARGEST_WINDOW_BYTES = 4 << 20;

    private final OrderedPrefetch<Window> windows;
    private final KeyType keyType;
    private final LongUnaryOperator mapping;
    private final Closeable source;

    private Iterator<Batch> batches = Collections.emptyIterator();
    private @Nullable KeyReader values;
    private ByteBuffer addresses = ByteBuffer.allocate(0);
    private int row;
    private int rows;

    /**
     * @param mapping gives each row's new address, or {@link RowMapping#DROPPED}
     * @param source closed after the last read has ended
     */
    WindowCursor(
            Piece.Sequence<Window> plan,
            KeyType keyType,
            LongUnaryOperator mapping,
            ByteBudget budget,
            Closeable source) {
        this.windows = new OrderedPrefetch<>("index", 1, budget);
        this.keyType = keyType;
        this.mapping = mapping;
        this.source = source;
        windows.add(plan);
    }

    static long windowBytes(ByteBudget budget) {
        return Math.min(LARGEST_WINDOW_BYTES, budget.size() / WINDOWS_PER_BUDGET);
    }

    /** Scans a whole segment. The cursor takes over the file. */
    static WindowCursor scan(
            SegmentFile file,
            KeyType keyType,
            LongUnaryOperator mapping,
            ByteBudget budget,
            Runnable onClose)
            throws IOException {
        Closeable source =
                () -> {
                    onClose.run();
                    file.close();
                };
        try {
            return new WindowCursor(
                    file.scanAll(windowBytes(budget)), keyType, mapping, budget, source);
        } catch (IOException | RuntimeException e) {
            source.close();
            throw e;
        }
    }

    @Override
    public boolean advance() throws IOException {
        while (row < rows || nextBatch()) {
            int at = row++;
            address = mapping.applyAsLong(addresses.getLong(at * Long.BYTES));
            if (address != RowMapping.DROPPED) {
                requireNonNull(values).read(at);
                return true;
            }
        }
        return false;
    }

    @Override
    public void close() throws IOException {
        windows.close();
        source.close();
    }

    private boolean nextBatch() throws IOException {
        row = 0;
        rows = 0;
        while (rows == 0) {
            while (!batches.hasNext()) {
                Window window = nextWindow();
                if (window == null) {
                    return false;
                }
                batches = window.batches().iterator();
            }
            Batch batch = batches.next();
            values = new KeyReader(keyType, batch.columns().get(0), key);
            addresses = ArrowMemory.view(batch.columns().get(1).getDataBuffer());
            rows = batch.rows();
        }
        return true;
    }

    private @Nullable Window nextWindow() throws IOException {
        try {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            return windows.take();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while reading index entries.");
        }
    }
}
