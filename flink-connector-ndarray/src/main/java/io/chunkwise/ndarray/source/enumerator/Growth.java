package io.chunkwise.ndarray.source.enumerator;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.DataFile;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.scan.EventTimes;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.source.split.Admitted;
import io.chunkwise.ndarray.source.split.Slice;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * What a watched entry holds beyond what has been admitted.
 *
 * @param after the entry's state once the slices are admitted
 * @param signature changes for as long as a writer is at work on the slices
 * @param whole whether nothing that they need is visibly missing
 * @param more whether the entry has grown past {@code after} already
 */
record Growth(List<Slice> slices, Admitted after, long signature, boolean whole, boolean more) {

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

    /** Whether there is nothing new to wait for, not even steps that a filter rules out. */
    boolean isNothing(Admitted before) {
        return Objects.equals(after.extent(), before.extent());
    }

    long earliest() {
        return slices.stream().mapToLong(Slice::earliest).min().orElse(Long.MAX_VALUE);
    }

    /**
     * Opens the entry.
     *
     * @param target an extent to stop at, so that a store that never rests is still read
     */
    static Growth of(
            Storage storage,
            ScanSpec spec,
            @Nullable String timeColumn,
            Entry entry,
            Admitted before,
            @Nullable List<Long> target)
            throws IOException {
        long stamp = stamp(entry);
        List<Long> old = before.extent();
        Store store = spec.table().open(storage, entry);
        if (store != null && store.isContainer()) {
            List<Long> size = List.of((long) store.size());
            requireNoShrinking(entry, old, size);
            Slice members =
                    Slice.ofMembers(entry, old == null ? 0 : old.get(0).intValue(), store.size());
            return new Growth(
                    List.of(members), new Admitted(stamp, size, List.of()), stamp, true, false);
        }
        Grid grid =
                store == null
                        ? null
                        : spec.table().bind(storage, entry, requireNonNull(store.open(0)), false);
        if (grid == null) {
            return new Growth(List.of(), new Admitted(stamp, old, List.of()), stamp, true, false);
        }
        List<Long> now = grid.dimensions().stream().map(Dimension::length).toList();
        requireNoShrinking(entry, old, now);
        List<Long> extent = target != null && covers(now, target) ? target : now;
        boolean more = !extent.equals(now);
        ChunkStamps chunks = new ChunkStamps(storage, before.openChunks(), more);
        List<Slice> slices = new ArrayList<>();
        for (Box box : added(old, extent)) {
            ScanPlan plan = ScanPlan.of(storage, grid, spec, box);
            slices.addAll(Slice.of(entry, EventTimes.cut(storage, plan, timeColumn)));
            if (!isPlainFiles(entry)) {
                chunks.add(plan);
            }
        }
        List<String> absent =
                grid.columns().stream()
                        .filter(column -> column.origin().isAbsent())
                        .map(Column::name)
                        .toList();
        return new Growth(
                slices,
                new Admitted(stamp, extent, chunks.open()),
                ChunkStamps.mix(
                        ChunkStamps.mix(stamp, Objects.hash(extent, absent)), chunks.signature()),
                chunks.areWritten() && (absent.isEmpty() || !entry.isJoined()),
                more);
    }

    /** The cells of an extent that an older one lacks, as a box for each dimension that grew. */
    private static List<Box> added(@Nullable List<Long> old, List<Long> extent) {
        Box all = new Box(extent.stream().map(length -> IndexRanges.of(0, length)).toList());
        Stream<Box> boxes =
                old == null
                        ? Stream.of(all)
                        : IntStream.range(0, all.rank())
                                .mapToObj(
                                        grown ->
                                                all.map(
                                                        axis ->
                                                                axis < grown
                                                                        ? IndexRanges.of(
                                                                                0, old.get(axis))
                                                                        : IndexRanges.of(
                                                                                axis == grown
                                                                                        ? old.get(
                                                                                                axis)
                                                                                        : 0,
                                                                                extent.get(axis))));
        return boxes.filter(box -> box.size() > 0).toList();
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
