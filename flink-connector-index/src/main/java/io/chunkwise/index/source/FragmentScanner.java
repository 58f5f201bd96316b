package io.chunkwise.index.source;

import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.core.source.RecordBatch;
import io.chunkwise.core.source.SplitScanner;
import io.chunkwise.index.dataset.FragmentScan;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.Window;
import io.chunkwise.index.row.SchemaCheck;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** Turns a split into windows of rows. */
final class FragmentScanner implements SplitScanner<RowData, FragmentSplit> {

    static final int CONCURRENCY = 2;

    /** A window costs twice its size, and as many windows wait to be emitted as are being read. */
    private static final int WINDOWS_PER_BUDGET = 4 * CONCURRENCY;

    private final LanceScan scan;
    private final AtomicLong bytesRead = new AtomicLong();

    /** The versions that windows may still be read from, in the order of their splits. */
    private final Deque<Snapshot> snapshots = new ArrayDeque<>();

    /**
     * The positions of the rows that one version has and the next version deleted, by fragment. All
     * splits of that version share them.
     */
    private Map<Integer, BitSet> deletedByFragment = Map.of();

    private long deletedFromVersion;

    FragmentScanner(LanceScan scan) {
        this.scan = scan;
    }

    @Override
    public Piece.Sequence<RecordBatch<RowData, FragmentSplit>> scan(FragmentSplit split)
            throws IOException {
        Snapshot snapshot = snapshot(split.version());
        if (!split.belongsTo(snapshot)) {
            throw new IOException(
                    "Cannot read " + scan.location() + ": it was replaced by another dataset.");
        }
        int to =
                scan.filter() == null
                        ? split.from() + (int) Math.min(split.rows(), scan.limit())
                        : split.to();
        FragmentScan windows =
                new FragmentScan(
                                snapshot,
                                split.fragment(),
                                scan.columns().getFieldNames(),
                                scan.budgetBytes() / WINDOWS_PER_BUDGET)
                        .selectRange(split.from(), to);
        if (scan.filter() != null) {
            windows.filter(scan.filter());
        } else if (split.kind() == RowKind.UPDATE_AFTER) {
            windows.selectPositions(writtenPositions(snapshot, split.fragment()));
        } else if (split.kind() == RowKind.DELETE) {
            windows.selectPositions(deletedPositions(snapshot, split.fragment()));
        }
        return () -> {
            Piece<Window> window = windows.next();
            if (window == null) {
                return null;
            }
            return new Piece<>() {
                @Override
                public long peakBytes() {
                    return window.peakBytes();
                }

                @Override
                public RecordBatch<RowData, FragmentSplit> load() throws IOException {
                    Window loaded = window.load();
                    bytesRead.addAndGet(loaded.heldBytes());
                    return new WindowRows(
                            loaded, windows::isWanted, split, scan, () -> closeBefore(snapshot));
                }
            };
        };
    }

    @Override
    public long bytesRead() {
        return bytesRead.get();
    }

    @Override
    public synchronized void close() {
        snapshots.forEach(Snapshot::close);
        snapshots.clear();
    }

    private BitSet writtenPositions(Snapshot snapshot, int fragment) throws IOException {
        try (Snapshot previous = scan.location().at(snapshot.version() - 1)) {
            return new VersionDiff(snapshot, previous, scan.columns().getFieldNames())
                    .positions(snapshot.fragment(fragment));
        }
    }

    private BitSet deletedPositions(Snapshot snapshot, int fragment) throws IOException {
        if (deletedFromVersion != snapshot.version()) {
            RowType columns = scan.columns();
            RowType key =
                    new RowType(
                            scan.changelogKey().stream()
                                    .map(
                                            name ->
                                                    columns.getFields()
                                                            .get(columns.getFieldIndex(name)))
                                    .toList());
            try (Snapshot next = scan.location().at(snapshot.version() + 1)) {
                if (!next.fragments().isEmpty()) {
                    SchemaCheck.forReading(next, key);
                }
                VersionDiff removed = new VersionDiff(snapshot, next, columns.getFieldNames());
                deletedByFragment = DeletedRows.find(removed, key, scan.budgetBytes() / 2);
            }
            deletedFromVersion = snapshot.version();
        }
        return deletedByFragment.getOrDefault(fragment, new BitSet());
    }

    private synchronized Snapshot snapshot(long version) throws IOException {
        if (snapshots.isEmpty() || snapshots.getLast().version() != version) {
            snapshots.add(scan.location().at(version));
            SchemaCheck.forReading(snapshots.getLast(), scan.columns());
        }
        return snapshots.getLast();
    }

    /** Windows are consumed in order, so nothing reads an earlier snapshot any more. */
    private synchronized void closeBefore(Snapshot consumed) {
        while (snapshots.getFirst() != consumed) {
            snapshots.remove().close();
        }
    }
}
