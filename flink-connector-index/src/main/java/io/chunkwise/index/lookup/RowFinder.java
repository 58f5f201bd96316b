package io.chunkwise.index.lookup;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.IndexSegment;
import io.chunkwise.index.btree.Key;
import io.chunkwise.index.btree.KeyReader;
import io.chunkwise.index.btree.KeyType;
import io.chunkwise.index.btree.SegmentPages;
import io.chunkwise.index.dataset.Batch;
import io.chunkwise.index.dataset.FragmentScan;
import io.chunkwise.index.dataset.RowAddresses;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.Window;
import io.chunkwise.index.maintenance.SegmentAudit;

import org.apache.flink.util.IOUtils;

import org.apache.arrow.vector.UInt8Vector;
import org.lance.FragmentMetadata;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.LongConsumer;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;

/**
 * Finds the row ids of keys, in a btree's pages and in the fragments that the btree does not cover
 * yet. It sees segments only as {@link SegmentPages}, so it cannot scan a whole segment.
 */
final class RowFinder implements Closeable {

    private static final Logger LOG = LoggerFactory.getLogger(RowFinder.class);

    private final String column;
    private final KeyType keyType;
    private final SegmentPages.Store<?> store;
    private final PageCache cache;
    private final long readBytes;
    private final Map<UUID, SegmentPages> openSegments = new HashMap<>();

    private final SegmentAudit audit = new SegmentAudit();

    private Map<UUID, Set<Integer>> coverage = Map.of();
    private List<Integer> unindexed = List.of();

    /**
     * @param readBytes about the most that one request reads
     */
    RowFinder(
            String column,
            KeyType keyType,
            SegmentPages.Store<?> store,
            PageCache cache,
            long readBytes) {
        this.column = column;
        this.keyType = keyType;
        this.store = store;
        this.cache = cache;
        this.readBytes = readBytes;
    }

    /** Switches to another version. Cached pages stay valid. */
    void switchTo(Snapshot snapshot) throws IOException {
        Map<UUID, Set<Integer>> covered = new LinkedHashMap<>();
        try {
            BTree tree = BTree.of(snapshot, column);
            List<Integer> uncovered = new ArrayList<>(tree.unindexed());
            for (IndexSegment segment : tree.segments()) {
                if (segment.rows() > 0 && !openSegments.containsKey(segment.id())) {
                    openSegments.put(segment.id(), store.open(segment.id()));
                }
                Set<Integer> trusted = new HashSet<>(segment.fragments());
                for (int outdated : outdatedFragments(snapshot, tree, segment)) {
                    trusted.remove(outdated);
                    uncovered.add(outdated);
                }
                covered.put(segment.id(), trusted);
            }
            covered.values().removeIf(Set::isEmpty);
            unindexed = uncovered;
        } catch (BTree.UnsupportedException e) {
            LOG.warn("Lookups read the column '{}' without its index. {}", column, e.getMessage());
            covered.clear();
            unindexed = List.copyOf(snapshot.fragments().keySet());
        }
        coverage = covered;
        for (UUID segment : List.copyOf(openSegments.keySet())) {
            if (!covered.containsKey(segment)) {
                requireNonNull(openSegments.remove(segment)).close();
                cache.forget(segment.toString());
            }
        }
    }

    /** The ids of the rows with these distinct keys, ascending. Some may have been deleted. */
    List<Long> find(Snapshot snapshot, Collection<Key> wanted) throws IOException {
        List<Long> rowIds = new ArrayList<>();
        findInSegments(wanted, rowIds::add);
        for (int fragment : unindexed) {
            findInFragment(snapshot, fragment, wanted, rowIds::add);
        }
        Collections.sort(rowIds);
        return rowIds;
    }

    /**
     * Like {@link #find}, in no order, for many keys at once. Unindexed rows are then compared with
     * the keys as they are read, which is quicker than sorting them for the cache.
     */
    void findMany(Snapshot snapshot, Set<Key> wanted, LongConsumer found) throws IOException {
        findInSegments(wanted, found);
        Piece.Sequence<Window> windows = FragmentScan.concat(unindexed, id -> keysOf(snapshot, id));
        for (Piece<Window> next = windows.next(); next != null; next = windows.next()) {
            try (ByteBudget.Lease room = cache.makeRoom(next.peakBytes());
                    Window window = next.load()) {
                for (Batch batch : window.batches()) {
                    KeyReader reader = new KeyReader(keyType, batch.columns().get(0));
                    for (int row = 0; row < batch.rows(); row++) {
                        if (wanted.contains(reader.read(row))) {
                            found.accept(((UInt8Vector) batch.columns().get(1)).get(row));
                        }
                    }
                }
            }
        }
    }

    /** About how many whole pages the rows of these keys fill, from the pages' bounds alone. */
    long pagesFilledBy(Collection<Key> wanted) throws IOException {
        long filled = 0;
        for (SegmentPages segment : openSegments.values()) {
            for (Key key : wanted) {
                filled += Math.max(0, segment.pagesOf(key).count() - 1);
            }
        }
        return filled;
    }

    @Override
    public void close() {
        IOUtils.closeAllQuietly(openSegments.values());
        openSegments.clear();
    }

    /**
     * The fragments whose keys were updated in place while the segment was built. That can only
     * happen to a fragment of several files.
     */
    private Set<Integer> outdatedFragments(Snapshot snapshot, BTree tree, IndexSegment segment)
            throws IOException {
        for (int id : segment.fragments()) {
            if (snapshot.fragment(id).getFiles().size() > 1) {
                return audit.updatedDuringBuild(snapshot, tree, segment);
            }
        }
        return Set.of();
    }

    private FragmentScan keysOf(Snapshot snapshot, int fragment) throws IOException {
        return new FragmentScan(snapshot, fragment, List.of(column), readBytes / 4).withRowIds();
    }

    private void findInSegments(Collection<Key> wanted, LongConsumer found) throws IOException {
        for (Map.Entry<UUID, Set<Integer>> segment : coverage.entrySet()) {
            findInSegment(
                    segment.getKey(),
                    wanted,
                    address -> {
                        if (segment.getValue().contains(RowAddresses.fragment(address))) {
                            found.accept(address);
                        }
                    });
        }
    }

    private void findInSegment(UUID id, Collection<Key> wanted, LongConsumer found)
            throws IOException {
        SegmentPages segment = requireNonNull(openSegments.get(id));
        String file = id.toString();
        SortedMap<Integer, List<Key>> missing = new TreeMap<>();
        for (Key key : wanted) {
            for (int number : segment.pagesOf(key).toArray()) {
                if (!cache.find(new PageCache.PageId(file, number), key, found)) {
                    missing.computeIfAbsent(number, absent -> new ArrayList<>()).add(key);
                }
            }
        }
        while (!missing.isEmpty()) {
            List<Integer> numbers =
                    missing.keySet().stream()
                            .limit(Math.max(1, readBytes / segment.pageBytes()))
                            .toList();
            List<Batch> batches;
            try (ByteBudget.Lease room = cache.makeRoom(2 * segment.pageBytes() * numbers.size())) {
                batches = segment.read(numbers);
            }
            checkState(
                    batches.size() == numbers.size(), "Lance must return a batch for each page.");
            for (int i = 0; i < numbers.size(); i++) {
                Page page = Page.ofSorted(batches.get(i), keyType);
                requireNonNull(missing.remove(numbers.get(i)))
                        .forEach(key -> page.find(key, found));
                cache.put(new PageCache.PageId(file, numbers.get(i)), page);
            }
        }
    }

    private void findInFragment(
            Snapshot snapshot, int id, Collection<Key> wanted, LongConsumer found)
            throws IOException {
        FragmentMetadata fragment = snapshot.fragment(id);
        // Two columns of one fragment may swap their names, so the field's id is part of the key.
        String file = fragment + " " + snapshot.storedColumns().idOf(column);
        int rows = Math.toIntExact(fragment.getNumRows());
        FragmentScan scan = keysOf(snapshot, id);
        for (int position = 0; position < rows; ) {
            Page cached = cache.get(new PageCache.PageId(file, position));
            if (cached != null) {
                wanted.forEach(key -> cached.find(key, found));
                position += cached.rows();
                continue;
            }
            Piece<Window> window = requireNonNull(scan.selectRange(position, rows).next());
            List<Batch> batches;
            try (ByteBudget.Lease room = cache.makeRoom(window.peakBytes())) {
                batches = window.load().batches();
            }
            for (Batch batch : batches) {
                Page page = Page.ofUnsorted(batch, keyType);
                wanted.forEach(key -> page.find(key, found));
                cache.put(new PageCache.PageId(file, position), page);
                position += batch.rows();
            }
        }
    }
}
