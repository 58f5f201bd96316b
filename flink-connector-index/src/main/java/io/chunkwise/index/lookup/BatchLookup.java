package io.chunkwise.index.lookup;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.index.btree.Key;
import io.chunkwise.index.btree.KeyReader;
import io.chunkwise.index.btree.KeyType;
import io.chunkwise.index.btree.SegmentPages;
import io.chunkwise.index.dataset.Batch;
import io.chunkwise.index.dataset.PageBoundaries;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.Window;
import io.chunkwise.index.dataset.WindowSizer;
import io.chunkwise.index.row.RowReader;
import io.chunkwise.index.row.SchemaCheck;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;

import static java.util.Objects.requireNonNull;

/** Answers a batch of key rows from a recent version of the dataset. One thread uses it. */
final class BatchLookup implements Closeable {

    /** A read costs twice its size, and should not empty the cache. */
    private static final int READS_PER_BUDGET = 8;

    private final LanceLookup lookup;
    private final int searchedKey;
    private final ArrowType arrowKeyType;
    private final KeyType keyType;
    private final PageCache cache;
    private final RowFinder finder;
    private final WindowSizer sizer;
    private final RowData.FieldGetter[] keyGetters;

    private @Nullable Snapshot snapshot;
    private long refreshedNanos;

    BatchLookup(
            LanceLookup lookup, ByteBudget budget, Function<KeyType, SegmentPages.Store<?>> stores)
            throws IOException {
        long readBytes = budget.size() / READS_PER_BUDGET;
        this.lookup = lookup;
        try (Snapshot first = lookup.location().latest()) {
            this.searchedKey = lookup.searchedKey(first);
            Field key = first.field(lookup.columnOf(searchedKey));
            this.arrowKeyType = key.getType();
            this.keyType = KeyType.require(key, lookup.location());
            this.sizer = new WindowSizer(first.fields(lookup.columns().getFieldNames()), readBytes);
        }
        this.cache = new PageCache(budget, null);
        this.finder =
                new RowFinder(
                        lookup.columnOf(searchedKey),
                        keyType,
                        stores.apply(keyType),
                        cache,
                        readBytes);
        this.keyGetters = new RowData.FieldGetter[lookup.keyPositions().size()];
        Arrays.setAll(
                keyGetters,
                key ->
                        RowData.createFieldGetter(
                                lookup.columns()
                                        .getTypeAt(lookup.keyPositions().get(key))
                                        .copy(true),
                                key));
    }

    /** The matching rows of each key row. A failed lookup is tried again on the latest version. */
    List<List<RowData>> lookUp(List<RowData> keyRows) throws IOException {
        for (int retries = 0; ; retries++) {
            try {
                return lookUp(current(), keyRows);
            } catch (IOException e) {
                forgetVersion();
                if (retries >= lookup.maxRetries()) {
                    throw e;
                }
            }
        }
    }

    @Override
    public void close() {
        forgetVersion();
        finder.close();
        cache.close();
    }

    private List<List<RowData>> lookUp(Snapshot version, List<RowData> keyRows) throws IOException {
        List<List<Key>> wanted =
                keyRows.stream()
                        .map(row -> keyType.equalTo(keyGetters[searchedKey].getFieldOrNull(row)))
                        .toList();
        Map<Key, List<GenericRowData>> rowsByKey = new TreeMap<>(Key::compare);
        wanted.forEach(equal -> equal.forEach(key -> rowsByKey.put(key, new ArrayList<>())));
        List<Long> rowIds = finder.find(version, rowsByKey.keySet());
        for (int from = 0, to; from < rowIds.size(); from = to) {
            to = Math.min(rowIds.size(), from + sizer.rows());
            fetch(version, rowIds.subList(from, to), rowsByKey);
        }
        List<List<RowData>> results = new ArrayList<>();
        for (int i = 0; i < keyRows.size(); i++) {
            RowData keyRow = keyRows.get(i);
            results.add(
                    wanted.get(i).stream()
                            .flatMap(key -> requireNonNull(rowsByKey.get(key)).stream())
                            .filter(row -> matchesOtherKeys(row, keyRow))
                            .map(RowData.class::cast)
                            .toList());
        }
        return results;
    }

    /**
     * Reads the rows, and adds each to the list of its key. Lance leaves out the rows that were
     * deleted.
     */
    private void fetch(
            Snapshot version, List<Long> rowIds, Map<Key, List<GenericRowData>> rowsByKey)
            throws IOException {
        try (ByteBudget.Lease room = cache.makeRoom(2 * sizer.rowBytes() * rowIds.size());
                Window window =
                        new Window(
                                PageBoundaries.readAround(
                                        0,
                                        rowIds.size(),
                                        (from, to) -> take(version, rowIds.subList(from, to))),
                                IntUnaryOperator.identity(),
                                0)) {
            sizer.observe(window.rows(), window.heldBytes());

            for (Batch batch : window.batches()) {
                RowReader reader =
                        new RowReader(
                                batch, lookup.columns(), /* reuse= */ false, lookup.location());
                KeyReader found =
                        new KeyReader(
                                keyType,
                                batch.columns().get(lookup.keyPositions().get(searchedKey)));
                for (int i = 0; i < batch.rows(); i++) {
                    List<GenericRowData> rows = rowsByKey.get(found.read(i));
                    if (rows == null) {
                        throw new IOException(
                                "The index of '"
                                        + lookup.columnOf(searchedKey)
                                        + "' in "
                                        + lookup.location()
                                        + " is corrupt: it points to a row with another key.");
                    }
                    rows.add(reader.read(i));
                }
            }
        }
    }

    private List<Batch> take(Snapshot version, List<Long> rowIds) throws IOException {
        return version.read(dataset -> dataset.takeRows(rowIds, lookup.columns().getFieldNames()));
    }

    private boolean matchesOtherKeys(GenericRowData row, RowData keyRow) {
        for (int key = 0; key < keyGetters.length; key++) {
            if (key != searchedKey
                    && !isEqual(
                            keyGetters[key].getFieldOrNull(keyRow),
                            row.getField(lookup.keyPositions().get(key)))) {
                return false;
            }
        }
        return true;
    }

    private static boolean isEqual(@Nullable Object one, @Nullable Object other) {
        if ((one instanceof Float || one instanceof Double) && other instanceof Number number) {
            return ((Number) one).doubleValue() == number.doubleValue();
        }
        return one != null && Objects.deepEquals(one, other);
    }

    private Snapshot current() throws IOException {
        long now = System.nanoTime();
        if (snapshot != null && now - refreshedNanos >= lookup.refreshInterval().toNanos()) {
            // Opens the dataset again, because comparing version numbers would miss a dataset that
            // was dropped and made again.
            forgetVersion();
        }
        if (snapshot == null) {
            refreshedNanos = now;
            snapshot = lookup.location().latest();
            SchemaCheck.forReading(snapshot, lookup.columns());
            if (!snapshot.field(lookup.columnOf(searchedKey)).getType().equals(arrowKeyType)) {
                throw new IOException(
                        "The column '"
                                + lookup.columnOf(searchedKey)
                                + "' of "
                                + lookup.location()
                                + " has changed its type.");
            }
            List<Field> fields = snapshot.fields(lookup.columns().getFieldNames());
            for (int fragment : snapshot.fragments().keySet()) {
                snapshot.storedColumns().requireComplete(fragment, fields);
            }
            finder.switchTo(snapshot);
        }
        return snapshot;
    }

    private void forgetVersion() {
        if (snapshot != null) {
            snapshot.close();
            snapshot = null;
        }
    }
}
