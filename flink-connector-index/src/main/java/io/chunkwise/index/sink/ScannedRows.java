package io.chunkwise.index.sink;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.ExternalSort;
import io.chunkwise.core.merge.LoserTree;
import io.chunkwise.core.merge.PairSort;
import io.chunkwise.core.merge.RecordCursor;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.index.dataset.Batch;
import io.chunkwise.index.dataset.FragmentScan;
import io.chunkwise.index.dataset.RowAddresses;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.Window;

import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.lance.FragmentMetadata;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * Finds the rows that a DELETE or an UPDATE has scanned, in the version that it commits to.
 *
 * <p>A row is usually where it was. A row that a compaction has moved is found again by a digest of
 * all its values, since rows with equal values cannot be told apart and need not be. If a row is
 * not found, another writer has changed it, and the statement fails so as not to undo that change.
 */
final class ScannedRows {

    static final RowType COLUMNS =
            RowType.of(
                    new LogicalType[] {new BigIntType(false), new BigIntType(false)},
                    new String[] {"version", "position"});

    private static final int WINDOWS_PER_BUDGET = 8;

    private final Snapshot latest;
    private final Changes.Statement statement;
    private final ByteBudget budget;
    private final SpillFolder spills;
    private final Deletions deletions;

    private long version = -1;
    private long displacedRows;

    ScannedRows(
            Snapshot latest,
            Changes.Statement statement,
            ByteBudget budget,
            SpillFolder spills,
            Deletions deletions) {
        this.latest = latest;
        this.statement = statement;
        this.budget = budget;
        this.spills = spills;
        this.deletions = deletions;
    }

    /** Call it once. */
    void find(List<StagedFile> lists) throws IOException {
        List<ByteBudget> halves = budget.split(2);
        long rows = lists.stream().mapToLong(StagedFile::rows).sum();
        try (PairSort positions = new PairSort(halves.get(0), spills, rows);
                ExternalSort digests = new ExternalSort(halves.get(1), spills)) {
            for (StagedFile list : lists) {
                list.read(
                        latest.location(), COLUMNS.getFieldNames(), batch -> add(batch, positions));
            }
            try (Snapshot scanned = latest.location().at(version)) {
                Deletions.forEachFragment(
                        positions,
                        (fragment, wanted) -> locate(scanned, fragment, wanted, digests));
                if (displacedRows > 0) {
                    findDisplaced(scanned, digests);
                }
            }
        }
    }

    private void add(VectorSchemaRoot batch, PairSort positions) throws IOException {
        for (int row = 0; row < batch.getRowCount(); row++) {
            long ofRow = ((BigIntVector) batch.getVector(0)).get(row);
            checkState(version < 0 || version == ofRow, "A statement must scan one version.");
            version = ofRow;
            positions.add(((BigIntVector) batch.getVector(1)).get(row), 0);
        }
    }

    /**
     * Marks the rows that are still in their place for deletion, and adds the digests of the other
     * rows.
     */
    private void locate(Snapshot scanned, int fragment, BitSet positions, ExternalSort digests)
            throws IOException {
        BitSet then = scanned.offsets(fragment, null);
        BitSet now = new BitSet();
        if (hasSameFiles(scanned, fragment)) {
            boolean untouched = scanned.fragment(fragment).equals(latest.fragment(fragment));
            now = untouched ? then : latest.offsets(fragment, null);
        }
        int[] offsets = then.stream().toArray();
        for (int at = positions.nextSetBit(0); at >= 0; at = positions.nextSetBit(at + 1)) {
            if (now.get(offsets[at])) {
                deletions.add(RowAddresses.of(fragment, offsets[at]));
                positions.clear(at);
            }
        }
        if (!positions.isEmpty()) {
            displacedRows += positions.cardinality();
            byte[] noAddress = new byte[0];
            scan(scanned, fragment, columnsOf(scanned), positions::get, at -> noAddress, digests);
        }
    }

    private void findDisplaced(Snapshot scanned, ExternalSort digests) throws IOException {
        boolean anyNew = false;
        for (int fragment : latest.fragments().keySet()) {
            if (!hasSameFiles(scanned, fragment)) {
                anyNew = true;
                int[] offsets = latest.offsets(fragment, null).stream().toArray();
                IntFunction<byte[]> address =
                        at ->
                                ByteBuffer.allocate(Long.BYTES)
                                        .putLong(RowAddresses.of(fragment, offsets[at]))
                                        .array();
                scan(latest, fragment, columnsOf(scanned), at -> true, address, digests);
            }
        }
        // The sort is stable, so for each digest the scanned rows, which have no address, come
        // before the matching rows of the latest version.
        LoserTree<RecordCursor> sorted = digests.sorted();
        ByteBuffer digest = ByteBuffer.allocate(0);
        long wanted = 0;
        for (RecordCursor next = sorted.next(); next != null; next = sorted.next()) {
            ByteBuffer own = ByteBuffer.wrap(next.array(), next.keyOffset(), next.keyLength());
            if (!own.equals(digest)) {
                digest = ByteBuffer.allocate(next.keyLength()).put(own).flip();
                wanted = 0;
            }
            if (next.valueLength() == 0) {
                wanted++;
            } else if (wanted > 0) {
                deletions.add(ByteBuffer.wrap(next.array()).getLong(next.valueOffset()));
                wanted--;
                displacedRows--;
            }
        }
        // Without new files, the rows can only have been deleted, which is what a DELETE wants.
        if (displacedRows > 0 && (anyNew || statement == Changes.Statement.UPDATE)) {
            throw new SuppressRestartsException(
                    new IOException(
                            String.format(
                                    Locale.ROOT,
                                    "The %s of %s has changed nothing: another writer changed or deleted %d of its rows after version %d. Run it again.",
                                    statement,
                                    latest.location(),
                                    displacedRows,
                                    version)));
        }
    }

    private boolean hasSameFiles(Snapshot scanned, int fragment) throws IOException {
        FragmentMetadata then = scanned.fragments().get(fragment);
        FragmentMetadata now = latest.fragments().get(fragment);
        return then != null && now != null && then.getFiles().equals(now.getFiles());
    }

    private static List<String> columnsOf(Snapshot snapshot) throws IOException {
        return snapshot.schema().getFields().stream().map(Field::getName).toList();
    }

    /**
     * Adds the digest of each wanted row of a fragment to the sort, with the value that {@code
     * values} gives for the row's position.
     */
    private void scan(
            Snapshot snapshot,
            int fragment,
            List<String> columns,
            IntPredicate wanted,
            IntFunction<byte[]> values,
            ExternalSort digests)
            throws IOException {
        ValueDigest digest = new ValueDigest();
        FragmentScan windows =
                new FragmentScan(snapshot, fragment, columns, budget.size() / WINDOWS_PER_BUDGET);
        int position = 0;
        for (Piece<Window> next = windows.next(); next != null; next = windows.next()) {
            try (Window window = next.load()) {
                for (Batch batch : window.batches()) {
                    for (int row = 0; row < batch.rows(); row++, position++) {
                        if (wanted.test(position)) {
                            byte[] key = digest.of(batch, row);
                            byte[] value = values.apply(position);
                            digests.add(key, key.length, value, 0, value.length);
                        }
                    }
                }
            }
        }
    }
}
