package io.chunkwise.index.lookup;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.index.btree.Key;
import io.chunkwise.index.btree.KeyReader;
import io.chunkwise.index.btree.KeyType;
import io.chunkwise.index.btree.SegmentFile;
import io.chunkwise.index.dataset.Batch;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.Window;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntUnaryOperator;

import static java.util.Objects.requireNonNull;

/**
 * Finds the live rows that have any of many primary keys. It searches the btree of one of the key's
 * columns, and compares the other columns in the rows that it finds. Cached pages are kept from one
 * version to the next. One thread uses it.
 */
@Internal
public final class KeyMatcher implements Closeable {

    /**
     * The budget is divided into this many shares. Half of them hold the waiting keys; the page
     * cache, reads and the directories of {@link ScratchPages} get the rest.
     */
    private static final int SHARES = 16;

    /** The heap bytes of a copied key in a hash set, without the key's own bytes. */
    private static final int KEY_OVERHEAD = 120;

    private static final int ROWS_PER_TAKE = 1 << 14;
    private static final String ADDRESS = "_rowaddr";

    /** A column of the key that can have a btree, and its values in the keys that are waiting. */
    private record SearchColumn(int position, KeyType type, RowFinder finder, Set<Key> wanted) {}

    /** Takes a row's address. */
    @FunctionalInterface
    public interface AddressConsumer {
        void accept(long address) throws IOException;
    }

    private final List<Field> key;
    private final long keyBytes;
    private final PageCache cache;
    private final List<SearchColumn> searchColumns = new ArrayList<>();

    /**
     * The values of all columns of each waiting key. It stays empty if the key has only one column.
     */
    private final Set<List<Object>> compositeKeys = new HashSet<>();

    private long waitingBytes;

    /**
     * @param scratch takes copies of the pages that memory cannot hold; null if no page will be
     *     read twice
     */
    public KeyMatcher(
            LanceLocation location, List<Field> key, long bytes, @Nullable SpillFolder scratch) {
        long share = Math.max(1, bytes / SHARES);
        this.key = key;
        this.keyBytes = bytes / 2;
        this.cache =
                new PageCache(
                        new ByteBudget(6 * share),
                        scratch == null ? null : new ScratchPages(scratch, 2 * share));
        for (int position = 0; position < key.size(); position++) {
            Field column = key.get(position);
            if (KeyType.canBeKey(column)) {
                KeyType type = requireNonNull(KeyType.of(column.getType()));
                RowFinder finder =
                        new RowFinder(
                                column.getName(),
                                type,
                                SegmentFile.store(location, type, () -> {}),
                                cache,
                                share);
                searchColumns.add(new SearchColumn(position, type, finder, new LinkedHashSet<>()));
            }
        }
    }

    /** About how many single-column keys one search takes, under a budget of this many bytes. */
    public static long keysPerSearch(long bytes) {
        return Math.max(1, bytes / 2 / KEY_OVERHEAD);
    }

    /** Switches to another version, and drops any waiting keys. */
    public void switchTo(Snapshot snapshot) throws IOException {
        clear();
        for (SearchColumn column : searchColumns) {
            column.finder().switchTo(snapshot);
        }
    }

    /**
     * Adds a batch of keys to those that wait for the next search, and searches if the budget is
     * full.
     */
    public void add(Snapshot snapshot, VectorSchemaRoot keys, AddressConsumer found)
            throws IOException {
        List<FieldVector> columns =
                key.stream().map(column -> keys.getVector(column.getName())).toList();
        for (SearchColumn column : searchColumns) {
            KeyReader reader = new KeyReader(column.type(), columns.get(column.position()));
            for (int row = 0; row < keys.getRowCount(); row++) {
                column.wanted().add(reader.read(row).copy());
            }
        }
        for (int row = 0; isComposite() && row < keys.getRowCount(); row++) {
            compositeKeys.add(valuesOf(columns, row));
        }
        for (FieldVector column : columns) {
            long bytes = column.getBufferSize() + (long) KEY_OVERHEAD * keys.getRowCount();
            waitingBytes += isComposite() ? 2 * bytes : bytes;
        }
        if (waitingBytes >= keyBytes) {
            search(snapshot, found);
        }
    }

    /** Finds the rows of the keys that are waiting. */
    public void search(Snapshot snapshot, AddressConsumer found) throws IOException {
        if (waitingBytes == 0) {
            return;
        }
        SearchColumn column = mostSelective();
        List<Long> candidates = new ArrayList<>();
        try {
            column.finder()
                    .findMany(
                            snapshot,
                            column.wanted(),
                            address -> {
                                candidates.add(address);
                                if (candidates.size() == ROWS_PER_TAKE) {
                                    confirmUnchecked(snapshot, candidates, found);
                                }
                            });
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        confirm(snapshot, candidates, found);
        clear();
    }

    @Override
    public void close() {
        searchColumns.forEach(column -> column.finder().close());
        cache.close();
    }

    private boolean isComposite() {
        return key.size() > 1;
    }

    private void clear() {
        searchColumns.forEach(column -> column.wanted().clear());
        compositeKeys.clear();
        waitingBytes = 0;
    }

    /**
     * The column that leads to the fewest rows; on a tie, the column with the most distinct values.
     */
    private SearchColumn mostSelective() throws IOException {
        SearchColumn best = searchColumns.get(0);
        long fewest = Long.MAX_VALUE;
        for (SearchColumn column :
                searchColumns.size() > 1 ? searchColumns : List.<SearchColumn>of()) {
            long pages = column.finder().pagesFilledBy(column.wanted());
            if (pages < fewest
                    || (pages == fewest && column.wanted().size() > best.wanted().size())) {
                best = column;
                fewest = pages;
            }
        }
        return best;
    }

    private void confirmUnchecked(Snapshot snapshot, List<Long> candidates, AddressConsumer found) {
        try {
            confirm(snapshot, candidates, found);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Passes on the candidates that are live and match in every column of the key. A btree still
     * lists deleted rows, but Lance leaves them out when it fetches rows.
     */
    private void confirm(Snapshot snapshot, List<Long> candidates, AddressConsumer found)
            throws IOException {
        if (candidates.isEmpty()) {
            return;
        }
        Collections.sort(candidates);
        List<String> columns = new ArrayList<>();
        if (isComposite()) {
            key.forEach(column -> columns.add(column.getName()));
        }
        columns.add(ADDRESS);
        try (Window taken =
                new Window(
                        snapshot.read(dataset -> dataset.takeRows(candidates, columns)),
                        IntUnaryOperator.identity(),
                        0)) {
            for (Batch batch : taken.batches()) {
                for (int row = 0; row < batch.rows(); row++) {
                    if (!isComposite() || compositeKeys.contains(valuesOf(batch.columns(), row))) {
                        found.accept(
                                ((UInt8Vector) batch.columns().get(columns.size() - 1)).get(row));
                    }
                }
            }
        }
        candidates.clear();
    }

    private List<Object> valuesOf(List<FieldVector> columns, int row) {
        List<Object> values = new ArrayList<>(key.size());
        for (FieldVector column : columns.subList(0, key.size())) {
            Object value = column.getObject(row);
            values.add(value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value);
        }
        return values;
    }
}
