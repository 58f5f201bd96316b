package io.chunkwise.index.source;

import io.chunkwise.core.source.RecordBatch;
import io.chunkwise.index.dataset.RowAddresses;
import io.chunkwise.index.dataset.Window;
import io.chunkwise.index.row.RowReader;

import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.function.IntPredicate;

/** Emits the rows of a window through one reused row. */
final class WindowRows implements RecordBatch<RowData, FragmentSplit> {

    /**
     * Limits one call of {@link #emit}, because a checkpoint waits for the call and downstream may
     * be slow.
     */
    private static final long BYTES_PER_CALL = 128 << 10;

    private final Window window;
    private final IntPredicate wanted;
    private final FragmentSplit split;
    private final LanceScan scan;
    private final Runnable onClose;
    private final long rowsPerCall;
    private final int rows;
    private final GenericRowData origin;
    private final JoinedRowData joined = new JoinedRowData();

    private int done;
    private int batch;
    private int doneInBatch;
    private @Nullable RowReader reader;

    WindowRows(
            Window window,
            IntPredicate wanted,
            FragmentSplit split,
            LanceScan scan,
            Runnable onClose) {
        this.window = window;
        this.wanted = wanted;
        this.split = split;
        this.scan = scan;
        this.onClose = onClose;
        this.rows = window.rows();
        this.origin = new GenericRowData(scan.origin().size());
        this.rowsPerCall = 1 + BYTES_PER_CALL * rows / (1 + window.heldBytes());
    }

    @Override
    public int emit(SourceOutput<RowData> output, int most) throws IOException {
        int emitted = 0;
        for (long limit = Math.min(most, rowsPerCall);
                emitted < limit && done < rows;
                done++, doneInBatch++) {
            while (doneInBatch == window.batches().get(batch).rows()) {
                batch++;
                doneInBatch = 0;
                reader = null;
            }
            if (reader == null) {
                reader =
                        new RowReader(
                                window.batches().get(batch),
                                scan.columns(),
                                /* reuse= */ true,
                                scan.location());
            }
            int position = window.positions().applyAsInt(done);
            if (wanted.test(position)) {
                RowData row = reader.read(doneInBatch);
                row.setRowKind(split.kind());
                output.collect(origin.getArity() == 0 ? row : withOrigin(row, position));
                emitted++;
            }
        }
        return emitted;
    }

    private RowData withOrigin(RowData row, int position) {
        for (int i = 0; i < origin.getArity(); i++) {
            origin.setField(
                    i,
                    switch (scan.origin().get(i)) {
                        case VERSION -> split.version();
                        case POSITION -> RowAddresses.of(split.fragment(), position);
                    });
        }
        joined.setRowKind(row.getRowKind());
        return joined.replace(row, origin);
    }

    @Override
    public FragmentSplit remainder() {
        return split.withRange(
                done < rows ? window.positions().applyAsInt(done) : window.end(), split.to());
    }

    /**
     * Counts the window twice, because the native allocator keeps the bytes that it was decoded
     * from.
     */
    @Override
    public long heldBytes() {
        return 2 * window.heldBytes();
    }

    @Override
    public void close() {
        window.close();
        onClose.run();
    }
}
