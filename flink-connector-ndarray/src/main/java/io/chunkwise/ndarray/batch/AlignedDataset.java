package io.chunkwise.ndarray.batch;

import io.chunkwise.core.io.Storage;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.scan.AlignedTable;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.schema.Grid;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.MathUtils;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * The open dataset of an {@link AlignedTable}, with hash tables that find an index along each
 * joined dimension by the values of the join's keys. Thread-safe.
 */
@Internal
public final class AlignedDataset {
    /** The greatest length of a joined dimension, since the keys along it are held on the heap. */
    public static final long LONGEST_AXIS = 1 << 20;

    private final Storage storage;
    private final AlignedTable table;
    private final ScanPlan plan;
    private final ClassLoader classes;
    private final List<KeyIndex> indexes = new ArrayList<>();

    /**
     * @throws ValidationException if two cells have the same keys
     */
    public AlignedDataset(Storage storage, Grid grid, AlignedTable table, ClassLoader classes)
            throws IOException {
        this.storage = storage;
        this.table = table;
        this.plan = ScanPlan.of(storage, grid, table.spec());
        this.classes = classes;
        plan.requireReadable();
        for (AlignedTable.Link link : table.links()) {
            indexes.add(new KeyIndex(link));
        }
    }

    AlignedTable table() {
        return table;
    }

    ScanPlan plan() {
        return plan;
    }

    Storage storage() {
        return storage;
    }

    /** Matches the coordinates of one of the scan's datasets with those of this one. */
    public Alignment alignWith(Storage scanStorage, ScanPlan scan) throws IOException {
        Box selected = plan.selected().filter(box -> box.size() > 0).orElse(null);
        IndexMap singleIndex =
                new IndexMap(-1, new int[] {selected == null ? IndexMap.NO_MATCH : 0});
        List<IndexMap> maps =
                new ArrayList<>(Collections.nCopies(plan.grid().dimensions().size(), singleIndex));
        for (int i = 0; selected != null && i < indexes.size(); i++) {
            KeyIndex keyIndex = indexes.get(i);
            List<Expression> keys = table.links().get(i).scanKeys();
            IndexRanges wanted = selected.axis(keyIndex.axis);
            int[] matches =
                    Stream.of(
                                    CoordinateScan.keys(
                                            scanStorage,
                                            scan.grid(),
                                            scan.produced(),
                                            keys,
                                            classes))
                            .mapToInt(keyIndex::find)
                            .map(index -> wanted.contains(index) ? index : IndexMap.NO_MATCH)
                            .toArray();
            int scanAxis =
                    Analysis.dimensionsOf(keys, scan.produced()).stream()
                            .mapToInt(scan.grid().dimensions()::indexOf)
                            .findFirst()
                            .orElse(-1);
            maps.set(keyIndex.axis, new IndexMap(scanAxis, matches));
        }
        return new Alignment(this, scan, maps, selected != null);
    }

    /** A hash table of the indexes along one dimension. */
    private final class KeyIndex {
        final int axis;
        private final @Nullable Object[] keys;
        private final int[] slots;

        KeyIndex(AlignedTable.Link link) throws IOException {
            Dimension dimension = Analysis.dimensionsOf(link.alignedKeys(), plan.produced()).get(0);
            this.axis = plan.grid().dimensions().indexOf(dimension);
            this.keys =
                    CoordinateScan.keys(
                            storage, plan.grid(), plan.produced(), link.alignedKeys(), classes);
            this.slots = new int[4 * Integer.highestOneBit(keys.length + 1)];
            Arrays.fill(slots, IndexMap.NO_MATCH);
            for (int index = 0; index < keys.length; index++) {
                Object key = keys[index];
                if (find(key) != IndexMap.NO_MATCH) {
                    throw plan.grid()
                            .invalid(
                                    "the join's key "
                                            + key
                                            + " occurs twice along '"
                                            + dimension.name()
                                            + "'");
                }
                if (key != null) {
                    slots[slotOf(key)] = index;
                }
            }
        }

        int find(@Nullable Object key) {
            return key == null ? IndexMap.NO_MATCH : slots[slotOf(key)];
        }

        private int slotOf(Object key) {
            int slot = MathUtils.murmurHash(key.hashCode()) & (slots.length - 1);
            while (slots[slot] != IndexMap.NO_MATCH && !key.equals(keys[slots[slot]])) {
                slot = (slot + 1) & (slots.length - 1);
            }
            return slot;
        }
    }
}
