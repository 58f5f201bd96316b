package io.chunkwise.ndarray.source.enumerator;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.collection.Openers;
import io.chunkwise.ndarray.collection.Pins;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.scan.EventTimes;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.source.split.Blocks;
import io.chunkwise.ndarray.source.split.Slice;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

import static java.util.Objects.requireNonNull;

/**
 * Lists a path once. Readers open most entries themselves. This class opens an entry only if the
 * entry is large enough to divide among readers, is the only one, or has times that the watermark
 * needs.
 */
@Internal
public final class BoundedDiscovery implements Discovery {

    /** An entry is divided among readers if it is larger than a reader's share over this number. */
    private static final int PARTS_PER_READER = 16;

    private static final long SMALLEST_DIVIDED = 1 << 20;

    /** What opening a file costs, as the bytes that could be read meanwhile. */
    private static final long OPENING_BYTES = 64 << 10;

    // A reader with less work than this is not worth the cost of starting it.
    private static final long BYTES_PER_READER = 1 << 20;
    private static final long CELLS_PER_READER = 1 << 20;
    private static final long UNITS_PER_READER = 64;

    private final Location location;
    private final ScanSpec spec;
    private final @Nullable String timeColumn;
    private final Storage storage = new Storage();

    // What usefulReaders() found, for the look that follows.
    private @Nullable List<Entry> listed;
    private @Nullable List<Slice> onlyEntry;

    public BoundedDiscovery(Location location, ScanSpec spec, @Nullable String timeColumn) {
        this.location = location;
        this.spec = spec;
        this.timeColumn = timeColumn;
    }

    @Override
    public synchronized Findings look(int readers, long highestWatermark) throws IOException {
        List<Entry> all = listed != null ? listed : location.list(storage);
        List<Slice> planned = onlyEntry;
        listed = null;
        onlyEntry = null;
        if (planned != null) {
            return new Findings(planned, Map.of(), Long.MAX_VALUE);
        }
        if (all.isEmpty()) {
            throw location.noDatasetsError();
        }
        List<Entry> entries = pinAll(spec.prune(storage, all));
        long large =
                Math.max(SMALLEST_DIVIDED, weight(entries) / ((long) PARTS_PER_READER * readers));
        Map<Boolean, List<Entry>> opened =
                entries.stream()
                        .collect(
                                Collectors.partitioningBy(
                                        entry ->
                                                timeColumn != null
                                                        || entries.size() == 1
                                                        || entry.weight() > large));
        List<Slice> slices = new ArrayList<>();
        Openers.map(requireNonNull(opened.get(true)), this::plan).forEach(slices::addAll);
        for (Entry entry : requireNonNull(opened.get(false))) {
            slices.add(Slice.unopened(entry));
        }
        return new Findings(slices, Map.of(), Long.MAX_VALUE);
    }

    /** How many readers the work would keep busy. */
    public synchronized long usefulReaders() throws IOException {
        listed = location.list(storage);
        List<Entry> entries = spec.prune(storage, listed);
        if (entries.size() != 1) {
            return weight(entries) / BYTES_PER_READER;
        }
        onlyEntry = plan(pinAll(entries).get(0));
        long useful = 0;
        for (Slice slice : onlyEntry) {
            Blocks blocks = slice.blocks();
            useful +=
                    blocks == null
                            ? usefulReaders(
                                    slice.units(), slice.entry().weight() / BYTES_PER_READER)
                            : usefulReaders(blocks);
        }
        return useful;
    }

    /** How many readers some blocks would keep busy. */
    public static long usefulReaders(Blocks blocks) {
        // A filter leaves fewer rows, but every block is still decoded whole.
        long cells = Limits.product(blocks.count(), blocks.numbering().blockCells());
        return usefulReaders(blocks.count(), cells / CELLS_PER_READER);
    }

    private static long usefulReaders(long units, long byVolume) {
        return Math.min(units, Math.max(byVolume, units / UNITS_PER_READER));
    }

    /**
     * Pins the entries. Only stores and URLs need requests for that, so plain files are pinned on
     * this thread.
     */
    private List<Entry> pinAll(List<Entry> entries) throws IOException {
        Openers.Task<Entry, Entry> pin = entry -> Pins.pin(storage, entry, spec.table().group());
        if (!entries.stream().allMatch(EntryInspector::isPlainFiles)) {
            return Openers.map(entries, pin);
        }
        List<Entry> pinned = new ArrayList<>();
        for (Entry entry : entries) {
            pinned.add(pin.apply(entry));
        }
        return pinned;
    }

    /**
     * Adds an append test to a Zarr store's pin, so that readers can go on if another tool appends
     * to the store.
     */
    private Entry withAppendTest(Entry entry, Dataset dataset) throws IOException {
        if (entry.pin().commits().isEmpty()) {
            return entry;
        }
        List<String> columns = spec.table().declared().getFieldNames();
        return entry.with(entry.pin().with(Pins.untouchedChunk(storage, dataset, columns)));
    }

    private List<Slice> plan(Entry entry) throws IOException {
        Store store = spec.table().open(storage, entry);
        if (store == null) {
            return List.of();
        }
        if (store.isContainer()) {
            return List.of(Slice.ofMembers(entry, 0, store.size()));
        }
        Dataset dataset = requireNonNull(store.open(0));
        Grid grid = spec.table().bind(storage, entry, dataset, /* inContainer= */ false);
        if (grid == null) {
            return List.of();
        }
        ScanPlan plan = ScanPlan.of(storage, grid, spec);
        // A plan with no blocks still goes to a reader, which counts the chunks that it skips.
        return Slice.of(
                withAppendTest(entry, dataset),
                timeColumn == null
                        ? List.of(new EventTimes.Slab(plan, EventTimes.UNKNOWN))
                        : EventTimes.cut(storage, plan, timeColumn));
    }

    private static long weight(List<Entry> entries) {
        return entries.stream().mapToLong(entry -> entry.weight() + OPENING_BYTES).sum();
    }
}
