package io.chunkwise.index.lookup;

import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.index.dataset.Batch;
import io.chunkwise.index.dataset.FragmentScan;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.Window;
import io.chunkwise.index.row.RowReader;
import io.chunkwise.index.row.SchemaCheck;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.io.GenericInputFormat;
import org.apache.flink.api.common.io.NonParallelInput;
import org.apache.flink.core.io.GenericInputSplit;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.stream.IntStream;

import static java.util.Objects.requireNonNull;

/**
 * The rows of the latest version, for Flink's full cache, which loads only from an input format.
 */
@Internal
public final class AllRows extends GenericInputFormat<RowData> implements NonParallelInput {

    private static final long serialVersionUID = 1L;

    /** One window is read at a time, and the cache copies its rows. */
    private static final long WINDOW_BYTES = 4 << 20;

    private final LanceLocation location;
    private final RowType columns;

    private transient @Nullable Snapshot snapshot;
    private transient Piece.@Nullable Sequence<Window> windows;
    private transient Deque<RowData> rows = new ArrayDeque<>();

    public AllRows(LanceLocation location, RowType columns) {
        this.location = location;
        this.columns = columns;
    }

    @Override
    public void open(GenericInputSplit split) throws IOException {
        rows = new ArrayDeque<>();
        snapshot = location.latest();
        SchemaCheck.forReading(snapshot, columns);
        Snapshot opened = snapshot;
        windows =
                FragmentScan.concat(
                        opened.fragments().keySet(),
                        fragment ->
                                new FragmentScan(
                                        opened, fragment, columns.getFieldNames(), WINDOW_BYTES));
    }

    @Override
    public boolean reachedEnd() throws IOException {
        while (rows.isEmpty()) {
            Piece<Window> next = requireNonNull(windows).next();
            if (next == null) {
                return true;
            }
            try (Window window = next.load()) {
                for (Batch batch : window.batches()) {
                    RowReader reader = new RowReader(batch, columns, /* reuse= */ false, location);
                    IntStream.range(0, batch.rows()).mapToObj(reader::read).forEach(rows::add);
                }
            }
        }
        return false;
    }

    @Override
    public RowData nextRecord(RowData reuse) {
        return rows.remove();
    }

    @Override
    public void close() {
        if (snapshot != null) {
            snapshot.close();
        }
    }
}
