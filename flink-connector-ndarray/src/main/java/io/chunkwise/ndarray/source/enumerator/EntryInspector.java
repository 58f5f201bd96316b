package io.chunkwise.ndarray.source.enumerator;

import io.chunkwise.core.io.FileChangedException;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.CellSample;
import io.chunkwise.ndarray.collection.DataFile;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.collection.Pin;
import io.chunkwise.ndarray.collection.Pins;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.ndarray.scan.EventTimes;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.Origin;
import io.chunkwise.ndarray.source.split.ChunkLayout;
import io.chunkwise.ndarray.source.split.ReadSoFar;
import io.chunkwise.ndarray.source.split.Slice;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/** Opens a watched entry, to find what is new in it and whether its writer is done. */
record EntryInspector(Storage storage, ScanSpec spec, @Nullable String timeColumn) {

    /**
     * Each sample of unfinished cells costs a request at every look, so the oldest are forgotten.
     */
    private static final int MOST_UNFINISHED_SAMPLES = 16;

    /** A hash of the lengths and times that the listing shows. */
    static long stamp(Entry entry) {
        long stamp = 1;
        for (DataFile file : entry.files()) {
            stamp =
                    ChunkStamps.mix(
                            stamp, ChunkStamps.stamp(file.path(), file.length(), file.modified()));
        }
        return stamp;
    }

    /** Whether the listing shows every change to the entry. */
    static boolean isPlainFiles(Entry entry) {
        return entry.files().stream().noneMatch(DataFile::isUnsized);
    }

    /**
     * @param waiting the data that the last look found, if it is still waiting for its writer to
     *     finish
     * @throws FileChangedException if cells have changed that were read before they looked whole
     */
    NewData inspect(Entry listed, ReadSoFar before, @Nullable NewData waiting) throws IOException {
        long stamp = stamp(listed);
        if (isPlainFiles(listed) && waiting != null && waiting.after().stamp() == stamp) {
            return waiting;
        }
        Entry entry = Pins.pin(storage, listed, spec.table().group());
        Store store = spec.table().open(storage, entry);
        if (store != null && store.isContainer()) {
            return newMembers(entry, before, store.size());
        }
        Grid grid =
                store == null
                        ? null
                        : spec.table()
                                .bind(
                                        storage,
                                        entry,
                                        requireNonNull(store.open(0)),
                                        /* inContainer= */ false);
        if (grid == null) {
            return noNewData(before.seenAgain(stamp, before.unfinished()));
        }
        List<Long> now = grid.dimensions().stream().map(Dimension::length).toList();
        requireNoShrinking(entry, before.extent(), now);
        ReadSoFar checked = before.seenAgain(stamp, recheckUnfinished(entry, grid, before));
        if (now.equals(before.extent())) {
            return noNewData(checked);
        }
        // A store that is appended to all the time never settles as a whole. So it is read up to
        // the extent that it had when the wait began.
        List<Long> target =
                isPlainFiles(entry) || waiting == null ? null : waiting.after().extent();
        List<Long> extent = target != null && covers(now, target) ? target : now;
        return newCells(entry, grid, checked, extent, !extent.equals(now), waiting);
    }

    private static NewData noNewData(ReadSoFar state) {
        return new NewData(
                List.of(), state, state.stamp(), /* whole= */ true, /* hasMore= */ false);
    }

    private static NewData newMembers(Entry entry, ReadSoFar before, int count) throws IOException {
        List<Long> old = before.extent();
        List<Long> size = List.of((long) count);
        requireNoShrinking(entry, old, size);
        long stamp = stamp(entry);
        return new NewData(
                List.of(Slice.ofMembers(entry, old == null ? 0 : old.get(0).intValue(), count)),
                new ReadSoFar(stamp, size, List.of(), List.of(), List.of()),
                stamp,
                /* whole= */ true,
                /* hasMore= */ false);
    }

    private NewData newCells(
            Entry entry,
            Grid grid,
            ReadSoFar before,
            List<Long> extent,
            boolean hasMore,
            @Nullable NewData waiting)
            throws IOException {
        ChunkStamps chunks =
                new ChunkStamps(
                        storage, entry.pin().commits().isEmpty(), before.openChunks(), hasMore);
        List<ScanPlan> plans = new ArrayList<>();
        for (Box box : added(before.extent(), extent)) {
            ScanPlan plan = ScanPlan.of(storage, grid, spec, box);
            plans.add(plan);
            chunks.add(plan);
        }
        List<String> absent =
                grid.columns().stream()
                        .filter(column -> column.origin().isAbsent())
                        .map(Column::name)
                        .toList();
        long signature =
                ChunkStamps.mix(
                        ChunkStamps.mix(
                                before.stamp(), Objects.hash(extent, absent, fileVersions(entry))),
                        chunks.signature());
        List<CellSample> landmarks = landmarks(entry, grid, before, extent);
        // While no chunk has changed, what was decoded last time need not be decoded again.
        NewData same =
                !hasMore && waiting != null && waiting.signature() == signature ? waiting : null;
        List<CellSample> unfinished =
                same != null ? same.after().unfinished() : sampleUnfinished(entry, chunks, plans);
        boolean whole =
                same != null
                        ? same.whole()
                        : chunks.areWritten()
                                && unfinished.isEmpty()
                                && (absent.isEmpty() || !entry.isJoined());
        Entry pinned =
                entry.with(
                        entry.pin()
                                .with(
                                        new Pin.CellChecksumTest(
                                                landmarks.stream().limit(1).toList(),
                                                ChunkLayout.of(grid, extent),
                                                extent)));
        List<Slice> slices = new ArrayList<>();
        for (ScanPlan plan : plans) {
            slices.addAll(Slice.of(pinned, EventTimes.cut(storage, plan, timeColumn)));
        }
        return new NewData(
                slices,
                new ReadSoFar(
                        before.stamp(),
                        extent,
                        chunks.openChunks(),
                        landmarks,
                        Stream.concat(unfinished.stream(), before.unfinished().stream())
                                .distinct()
                                .limit(MOST_UNFINISHED_SAMPLES)
                                .toList()),
                signature,
                whole,
                hasMore);
    }

    /**
     * The versions of files behind URLs, which no listing shows. A Zarr store's are left out,
     * because its root metadata changes at every append.
     */
    private static Object fileVersions(Entry entry) {
        return entry.pin().commits().isEmpty() ? entry.pin().versions() : List.of();
    }

    private List<CellSample> sampleUnfinished(Entry entry, ChunkStamps chunks, List<ScanPlan> plans)
            throws IOException {
        List<CellSample> samples = new ArrayList<>(chunks.sampleUnwritten());
        // Our sink's commits are whole, whatever values they end in.
        if (entry.pin().commits().values().stream().noneMatch(commit -> commit.number() > 0)) {
            for (ScanPlan plan : plans) {
                samples.addAll(endsInFill(plan));
            }
        }
        return samples;
    }

    private List<CellSample> endsInFill(ScanPlan plan) throws IOException {
        List<CellSample> samples = new ArrayList<>();
        for (Column column : plan.produced()) {
            Placement placement = column.placement(plan.grid().dimensions()).orElse(null);
            if (placement != null
                    && column.origin() instanceof Origin.Stored stored
                    && ChunkStamps.hasNewCells(placement, plan.extent())) {
                samples.addAll(
                        UnwrittenCells.in(
                                storage, stored.field(), placement.project(plan.extent())));
            }
        }
        return samples;
    }

    private List<CellSample> recheckUnfinished(Entry entry, Grid grid, ReadSoFar before)
            throws IOException {
        List<CellSample> samples = new ArrayList<>();
        for (CellSample sample : before.unfinished()) {
            CellSample again = sample.recheck(storage, grid.dataset());
            if (again == null) {
                throw new FileChangedException(
                        entry.path(),
                        "the cells of "
                                + sample.describe()
                                + " did not look whole, were read after 'source.incomplete-timeout', and have been written since."
                                + " Set that timeout above the writer's longest pause, and read the data again");
            }
            samples.add(again);
        }
        return samples;
    }

    /**
     * Checks the previous landmarks and takes new ones. Landmarks are samples that tell an append
     * from a replacement: the first cells of the largest variable, and the last value of each axis,
     * which changes if a step is inserted.
     */
    private List<CellSample> landmarks(Entry entry, Grid grid, ReadSoFar before, List<Long> extent)
            throws IOException {
        for (CellSample sample : before.landmarks()) {
            if (sample.recheck(storage, grid.dataset()) == null) {
                // A writer may be rewriting the entry right now. The caller waits for the
                // incomplete timeout before it passes this error on.
                throw new IOException(
                        entry.path()
                                + ": it has grown, but the cells of "
                                + sample.describe()
                                + " have changed since they were read. Only appends can be followed.");
            }
        }
        List<Placement> placements =
                grid.columns().stream()
                        .flatMap(column -> column.placement(grid.dimensions()).stream())
                        .distinct()
                        .toList();
        Variable largest = Pins.largest(placements.stream().map(Placement::variable).toList());
        List<CellSample> samples = new ArrayList<>();
        for (Placement placement : placements) {
            Box cells = placement.project(box(extent));
            Variable variable = placement.variable();
            if (cells.size() == 0 || !CellSample.isPossible(variable)) {
                continue;
            }
            if (variable.equals(largest)) {
                samples.add(
                        0,
                        CellSample.of(storage, variable, UnwrittenCells.chunk(variable, cells, 0)));
            }
            if (placement.coordinate() && cells.rank() == 1) {
                long end = cells.axis(0).end();
                samples.add(
                        CellSample.of(
                                storage, variable, new Box(List.of(IndexRanges.of(end - 1, end)))));
            }
        }
        return samples;
    }

    private static Box box(List<Long> extent) {
        return new Box(extent.stream().map(length -> IndexRanges.of(0, length)).toList());
    }

    /** The cells of an extent that an older one lacks, as a box for each dimension that grew. */
    private static List<Box> added(@Nullable List<Long> old, List<Long> extent) {
        Stream<Box> boxes =
                old == null
                        ? Stream.of(box(extent))
                        : IntStream.range(0, extent.size())
                                .mapToObj(grown -> addedAlong(grown, old, extent));
        return boxes.filter(box -> box.size() > 0).toList();
    }

    /**
     * The new cells along one dimension. Earlier dimensions keep their old lengths, so that the
     * boxes of different dimensions do not overlap.
     */
    private static Box addedAlong(int grown, List<Long> old, List<Long> extent) {
        return box(extent)
                .map(
                        axis ->
                                IndexRanges.of(
                                        axis == grown ? old.get(axis) : 0,
                                        axis < grown ? old.get(axis) : extent.get(axis)));
    }

    private static void requireNoShrinking(Entry entry, @Nullable List<Long> old, List<Long> now)
            throws IOException {
        if (old != null && !covers(now, old)) {
            throw new IOException(
                    entry.path()
                            + ": its shape was "
                            + old
                            + " when it was read, but is "
                            + now
                            + " now. Only growth can be followed.");
        }
    }

    private static boolean covers(List<Long> outer, List<Long> inner) {
        return outer.size() == inner.size()
                && IntStream.range(0, outer.size())
                        .allMatch(axis -> outer.get(axis) >= inner.get(axis));
    }
}
