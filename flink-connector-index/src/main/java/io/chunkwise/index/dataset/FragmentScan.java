package io.chunkwise.index.dataset;

import io.chunkwise.core.prefetch.Piece;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.flink.util.function.SupplierWithException;

import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.lance.ipc.ScanOptions;

import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * Reads a stretch of a fragment's live rows in windows. One Lance scan of the whole stretch would
 * read ahead without limit, so each window is a scan of its own, which a budget can admit.
 */
@Internal
public final class FragmentScan implements Piece.Sequence<Window> {

    /** Where fewer than one row in this many is wanted, the rows are fetched singly. */
    private static final int SPARSE_RATIO = 16;

    private static final int SAMPLES = 16;

    /** Lance decodes lists and strings through several copies, which small batches keep small. */
    private static final long BATCH_BYTES = 1 << 20;

    private final Snapshot snapshot;
    private final int fragment;
    private final List<String> columns;

    private final WindowSizer sizer;

    private boolean rowIds;
    private int position;
    private int end;
    private @Nullable BitSet wantedPositions;

    public FragmentScan(Snapshot snapshot, int fragment, List<String> columns, long windowBytes)
            throws IOException {
        this.snapshot = snapshot;
        this.fragment = fragment;
        this.columns = columns;
        snapshot.storedColumns().requireComplete(fragment, snapshot.fields(columns));
        this.sizer = new WindowSizer(snapshot.fields(columns), windowBytes);
        this.end = Math.toIntExact(snapshot.fragment(fragment).getNumRows());
    }

    /** The windows of several fragments, whose scans are made when their turn comes. */
    public static Piece.Sequence<Window> concat(
            Collection<Integer> fragments,
            FunctionWithException<Integer, FragmentScan, IOException> scans) {
        Iterator<Integer> remaining = fragments.iterator();
        return new Piece.Sequence<>() {
            private Piece.Sequence<Window> current = () -> null;

            @Override
            public @Nullable Piece<Window> next() throws IOException {
                Piece<Window> window = current.next();
                while (window == null && remaining.hasNext()) {
                    current = scans.apply(remaining.next());
                    window = current.next();
                }
                return window;
            }
        };
    }

    /**
     * Adds a last column of row ids. They are {@link RowAddresses} unless the dataset has stable
     * row ids.
     */
    public FragmentScan withRowIds() {
        rowIds = true;
        return this;
    }

    public FragmentScan selectRange(int from, int to) {
        position = from;
        end = to;
        return this;
    }

    /** Has Lance evaluate a filter. Windows may still hold rows that {@link #isWanted} denies. */
    public FragmentScan filter(String filter) throws IOException {
        BitSet matches = snapshot.offsets(fragment, filter);
        wantedPositions = matches;
        if (snapshot.fragment(fragment).getDeletionFile() != null && !matches.isEmpty()) {
            BitSet live = snapshot.offsets(fragment, null);
            BitSet positions = new BitSet();
            for (int offset = live.nextSetBit(0), at = 0;
                    offset >= 0;
                    offset = live.nextSetBit(offset + 1), at++) {
                positions.set(at, matches.get(offset));
            }
            wantedPositions = positions;
        }
        return this;
    }

    /**
     * Selects the rows at these positions. As with {@link #filter}, windows may hold others too.
     */
    public FragmentScan selectPositions(BitSet positions) {
        wantedPositions = positions;
        return this;
    }

    public boolean isWanted(int at) {
        return wantedPositions == null || wantedPositions.get(at);
    }

    /**
     * Estimates the decoded bytes of a fragment's live rows from evenly spaced samples. The result
     * is at least the size of the fragment's files.
     */
    public static long estimateBytes(Snapshot snapshot, int fragment) throws IOException {
        List<String> columns = snapshot.schema().getFields().stream().map(Field::getName).toList();
        FragmentScan scan = new FragmentScan(snapshot, fragment, columns, Long.MAX_VALUE);
        long rows = scan.end;
        int[] samples =
                IntStream.rangeClosed(0, SAMPLES)
                        .map(part -> (int) ((rows - 1) * part / SAMPLES))
                        .distinct()
                        .toArray();
        long rowBytes =
                scan.sizer.isFixed() || rows == 0
                        ? scan.sizer.rowBytes()
                        : WidthProbe.meanBytes(scan::take, samples);
        long stored =
                snapshot.fragment(fragment).getFiles().stream()
                        .mapToLong(file -> Objects.requireNonNullElse(file.getFileSizeBytes(), 0L))
                        .sum();
        return Math.max(stored, rows * rowBytes);
    }

    @Override
    public @Nullable Piece<Window> next() throws IOException {
        if (position >= end) {
            return null;
        }
        int rows = sizer.rows();
        if (wantedPositions == null) {
            return range(position, (int) Math.min(end, (long) position + rows));
        }
        int[] picked = new int[rows];
        int count = 0;
        int near = 0;
        for (int at = wantedPositions.nextSetBit(position);
                at >= 0 && at < end && count < rows;
                at = wantedPositions.nextSetBit(at + 1)) {
            picked[count++] = at;
            near += at - picked[0] < rows ? 1 : 0;
        }
        if (near > rows / SPARSE_RATIO) {
            return range(picked[0], picked[near - 1] + 1);
        }
        return pick(Arrays.copyOf(picked, Math.min(count, rows / SPARSE_RATIO)));
    }

    private Piece<Window> range(int from, int limit) throws IOException {
        WidthProbe.WindowSize fit = fit(limit - from, row -> from + row);
        int to = from + fit.rows();
        position = to;
        long batchRows = sizer.isFixed() ? to - from : Math.max(1, BATCH_BYTES / fit.rowBytes());
        return new Read(
                fit,
                row -> from + row,
                to,
                () ->
                        PageBoundaries.readAround(
                                from, to, (start, stop) -> scan(start, stop, batchRows)));
    }

    private List<Batch> scan(int from, int to, long batchRows) throws IOException {
        return snapshot.scan(
                new ScanOptions.Builder()
                        .fragmentIds(List.of(fragment))
                        .columns(columns)
                        .withRowId(rowIds)
                        .offset(from)
                        .limit(to - from)
                        .batchSize(batchRows),
                Batch::drain);
    }

    /** Decides how many of the rows at these positions, from the first on, fit in one window. */
    private WidthProbe.WindowSize fit(int rows, IntUnaryOperator positions) throws IOException {
        WidthProbe.WindowSize expected = new WidthProbe.WindowSize(rows, sizer.rowBytes());
        return sizer.isFixed()
                ? expected
                : WidthProbe.fit(
                        expected,
                        sizer.targetBytes(),
                        samples -> take(IntStream.of(samples).map(positions).toArray()));
    }

    private Piece<Window> pick(int[] candidates) throws IOException {
        WidthProbe.WindowSize fit = fit(candidates.length, row -> candidates[row]);
        int[] picked = Arrays.copyOf(candidates, fit.rows());
        position = picked.length == 0 ? end : picked[picked.length - 1] + 1;
        return new Read(fit, row -> picked[row], position, () -> take(picked));
    }

    private List<Batch> take(int[] picked) throws IOException {
        long before = snapshot.rowsBefore(fragment);
        List<Long> indices = IntStream.of(picked).mapToObj(at -> before + at).toList();
        return PageBoundaries.readAround(
                0,
                picked.length,
                (from, to) ->
                        snapshot.read(dataset -> dataset.take(indices.subList(from, to), columns)));
    }

    private final class Read implements Piece<Window> {
        private final int rows;
        private final long rowBytes;
        private final IntUnaryOperator positions;
        private final int next;
        private final SupplierWithException<List<Batch>, IOException> read;

        Read(
                WidthProbe.WindowSize fit,
                IntUnaryOperator positions,
                int next,
                SupplierWithException<List<Batch>, IOException> read) {
            this.rows = fit.rows();
            this.rowBytes = fit.rowBytes();
            this.positions = positions;
            this.next = next;
            this.read = read;
        }

        /** A read holds both the stored bytes and the decoded bytes. */
        @Override
        public long peakBytes() {
            return 2 * rowBytes * rows;
        }

        @Override
        public Window load() throws IOException {
            if (rows == 0 || (columns.isEmpty() && !rowIds)) {
                return new Window(List.of(new Batch(List.of(), rows)), positions, next);
            }
            Window window = new Window(read.get(), positions, next);
            if (window.rows() != rows) {
                window.close();
                throw new IOException(
                        "Fragment "
                                + fragment
                                + " of "
                                + snapshot.location()
                                + " is corrupt: it has other rows than its manifest says.");
            }
            sizer.observe(rows, window.heldBytes());
            return window;
        }
    }
}
