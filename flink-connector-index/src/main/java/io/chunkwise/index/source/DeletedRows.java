package io.chunkwise.index.source;

import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.index.dataset.Batch;
import io.chunkwise.index.dataset.FragmentScan;
import io.chunkwise.index.dataset.RowAddresses;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.Window;
import io.chunkwise.index.row.RowReader;

import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;

import org.lance.FragmentMetadata;

import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells the deletes of one commit from its updates. Lance stores an update as a delete and an
 * insert, so a row that the commit removed is deleted only if no row that it added has its key.
 *
 * <p>The removed keys are held in memory while the added keys are read. If they do not fit, they
 * are taken a part at a time, and the added keys are read once for each part.
 */
final class DeletedRows {

    /** About what the heap needs for a key beside its bytes: a map entry, a row and an address. */
    private static final int BYTES_PER_ENTRY = 200;

    private final VersionDiff removed;
    private final RowType key;
    private final RowDataSerializer keyBytes;
    private final long budgetBytes;
    private final Map<Integer, BitSet> deleted = new HashMap<>();
    private final Map<Integer, BitSet> added = new HashMap<>();

    /** Removed rows that have not been compared yet, each as its fragment and its position. */
    private final Map<BinaryRowData, Long> candidates = new HashMap<>();

    private long candidateBytes;

    private DeletedRows(VersionDiff removed, RowType key, long budgetBytes) {
        this.removed = removed;
        this.key = key;
        this.keyBytes = new RowDataSerializer(key);
        this.budgetBytes = budgetBytes;
    }

    /**
     * Returns, for each fragment that lost rows, the positions of the deleted rows.
     *
     * @param removed the rows that the version before the commit has, and the one after it lacks
     */
    static Map<Integer, BitSet> find(VersionDiff removed, RowType key, long budgetBytes)
            throws IOException {
        return new DeletedRows(removed, key, budgetBytes).find();
    }

    private Map<Integer, BitSet> find() throws IOException {
        for (FragmentMetadata fragment : removed.fragments()) {
            deleted.put(fragment.getId(), removed.positions(fragment));
        }
        for (FragmentMetadata fragment : removed.reversed().fragments()) {
            added.put(fragment.getId(), removed.reversed().positions(fragment));
        }
        added.values().removeIf(BitSet::isEmpty);
        if (!added.isEmpty()) {
            readKeys(removed.version(), deleted, this::addCandidate);
            dropUpdatedCandidates();
        }
        return deleted;
    }

    private void addCandidate(BinaryRowData rowKey, long row) throws IOException {
        Long duplicate = candidates.put(rowKey.copy(), row);
        if (duplicate != null) {
            // Another writer has stored the key twice. One delete is enough for both rows.
            unmarkDeleted(duplicate);
        }
        candidateBytes += BYTES_PER_ENTRY + rowKey.getSizeInBytes();
        if (candidateBytes > budgetBytes / 2) {
            dropUpdatedCandidates();
        }
    }

    private void dropUpdatedCandidates() throws IOException {
        if (!candidates.isEmpty()) {
            readKeys(
                    removed.other(),
                    added,
                    (rowKey, addedRow) -> {
                        Long updated = candidates.remove(rowKey);
                        if (updated != null) {
                            unmarkDeleted(updated);
                        }
                    });
        }
        candidates.clear();
        candidateBytes = 0;
    }

    /** Takes a row off the list of deletes. */
    private void unmarkDeleted(long row) {
        deleted.getOrDefault(RowAddresses.fragment(row), new BitSet())
                .clear(RowAddresses.offset(row));
    }

    @FunctionalInterface
    private interface KeyVisitor {
        void visit(BinaryRowData reusedKey, long row) throws IOException;
    }

    private void readKeys(Snapshot snapshot, Map<Integer, BitSet> rows, KeyVisitor visitor)
            throws IOException {
        List<String> columns = key.getFieldNames();
        for (Map.Entry<Integer, BitSet> fragment : rows.entrySet()) {
            FragmentScan scan =
                    new FragmentScan(snapshot, fragment.getKey(), columns, budgetBytes / 8)
                            .selectPositions(fragment.getValue());
            for (Piece<Window> piece = scan.next(); piece != null; piece = scan.next()) {
                try (Window window = piece.load()) {
                    int done = 0;
                    for (Batch batch : window.batches()) {
                        RowReader reader =
                                new RowReader(batch, key, /* reuse= */ true, snapshot.location());
                        for (int i = 0; i < batch.rows(); i++) {
                            int position = window.positions().applyAsInt(done++);
                            if (scan.isWanted(position)) {
                                visitor.visit(
                                        keyBytes.toBinaryRow(reader.read(i)),
                                        RowAddresses.of(fragment.getKey(), position));
                            }
                        }
                    }
                }
            }
        }
    }
}
