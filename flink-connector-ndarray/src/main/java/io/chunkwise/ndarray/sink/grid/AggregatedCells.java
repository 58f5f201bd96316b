package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.expression.plan.Result;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.rechunk.AxisMap;
import io.chunkwise.ndarray.rechunk.CellSource;
import io.chunkwise.ndarray.rechunk.Patch;
import io.chunkwise.ndarray.rechunk.RangeIndex;
import io.chunkwise.ndarray.rechunk.TileGroups;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;
import io.chunkwise.ndarray.sink.zarr.Chunking;
import io.chunkwise.ndarray.sink.zarr.SinkSpec;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

/**
 * The cells of a grid that a query aggregates, one for each group. A box of them is computed by
 * reading every cell of the scan whose keys lie in that box. Not thread-safe.
 */
final class AggregatedCells implements CellSource {

    /** Groups that are gathered at once take about this much, or half of the scan's budget. */
    private static final long GATHERED_BYTES = 16 << 20;

    /** About what a group takes for each of its keys and partial results. */
    private static final long BYTES_PER_FIELD = 16;

    /** For each of the grid's dimensions, the datasets by the places of their keys along it. */
    private final List<RangeIndex<List<ScanPart>>> parts = new ArrayList<>();

    private final KeyPlaces places;
    private final ScanPartReader reader;
    private final GroupScatter scatter;

    /** For each of the grid's dimensions, the scan's blocks along it. */
    private final List<RangeIndex<BlockReach>> blocks = new ArrayList<>();

    private final int[] gatheredShape;

    /** One of the scan's blocks along a dimension, and the places of its keys. */
    private record BlockReach(int length, IndexRanges places) {}

    AggregatedCells(
            BlockInput input,
            List<Long> shape,
            KeyPlaces places,
            ScanPartReader reader,
            GroupScatter scatter)
            throws IOException {

        this.places = places;
        this.reader = reader;
        this.scatter = scatter;
        for (int axis = 0; axis < shape.size(); axis++) {
            index(input.parts(), axis);
        }
        Result.Partials aggregate = requireNonNull(input.aggregate());
        long bytes = Math.min(GATHERED_BYTES, input.settings().budgetBytes() / 2);
        this.gatheredShape =
                TileGroups.cheapestBox(
                        this, shape, bytes / BYTES_PER_FIELD / aggregate.fieldTypes().size());
    }

    /**
     * About how many writers can share an aggregate without reading the same blocks or writing the
     * same chunks. A small result is better made by all readers, whose partial results Flink
     * merges.
     */
    static long independentShares(SinkSpec sink, List<ScanPart> parts) throws IOException {
        List<ArraySpec> coordinates = sink.store().coordinates();
        long[] lengths = new long[coordinates.size()];
        long[] shares = new long[lengths.length];
        for (int axis = 0; axis < lengths.length && !parts.isEmpty(); axis++) {
            int along = axis;
            KeyValues all = new KeyValues(coordinates.get(axis));
            long blocks = 0;
            long blocksWithFirstKey = 0;
            for (ScanPart.Key key :
                    parts.stream().map(part -> part.keys().get(along)).distinct().toList()) {
                int start = all.size();
                all.addAll(key.read(coordinates.get(axis)));
                for (IndexRanges block : key.inBlocks(IndexRanges.of(0, key.indexes().length))) {
                    blocks++;
                    blocksWithFirstKey +=
                            block.stream().anyMatch(i -> all.compare(0, all, start + (int) i) == 0)
                                    ? 1
                                    : 0;
                }
            }
            lengths[axis] = new KeyLookup(all).distinct();
            shares[axis] = blocks / blocksWithFirstKey;
        }
        Chunking chunking = sink.requested().chunking();
        long tileCells =
                chunking == null
                        ? sink.mostChunkCells(Long.MAX_VALUE)
                        : Limits.product(
                                chunking.tile().stream().mapToLong(Integer::longValue).toArray());
        return Math.min(Limits.product(shares), (Limits.product(lengths) - 1) / tileCells + 1);
    }

    @Override
    public long decodedLength(int axis, long start, long end) {
        return blocks.get(axis).between(start, end).stream().mapToLong(BlockReach::length).sum();
    }

    @Override
    public void read(Box box, Patch.Consumer consumer) throws IOException {
        Box positions = box.tiles(gatheredShape);
        for (long ordinal = 0, count = positions.size(); ordinal < count; ordinal++) {
            Box groups = box.within(positions.get(ordinal), gatheredShape);
            IdentityHashMap<ScanPart.Key, IndexRanges> selected = new IdentityHashMap<>();
            for (ScanPart part : partsNear(groups)) {
                List<IndexRanges> cells = new ArrayList<>();
                for (ScanPart.Key key : part.keys()) {
                    if (!selected.containsKey(key)) {
                        selected.put(key, select(key, cells.size(), groups));
                    }
                    cells.add(requireNonNull(selected.get(key)));
                }
                if (cells.stream().noneMatch(IndexRanges::isEmpty)) {
                    reader.gather(part, part.blocks(new Box(cells)).toList());
                }
            }
            scatter.handOver(reader, groups, consumer);
        }
    }

    /**
     * The positions in a dataset's key whose values fall into the box of groups along one
     * dimension.
     */
    private IndexRanges select(ScanPart.Key key, int axis, Box groups) throws IOException {
        if (key.isAggregatedAway()) {
            return IndexRanges.of(0, key.indexes().length);
        }
        int[] own = places.of(axis, key);
        long start = groups.axis(axis).first();
        long end = groups.axis(axis).end();
        return IndexRanges.of(
                IntStream.range(0, own.length)
                        .filter(i -> own[i] >= start && own[i] < end)
                        .asLongStream());
    }

    /**
     * The datasets that may have cells of some groups, going by the dimension that rules out most.
     */
    private List<ScanPart> partsNear(Box groups) {
        return IntStream.range(0, groups.rank())
                .mapToObj(
                        axis ->
                                parts.get(axis)
                                        .between(
                                                groups.axis(axis).first(), groups.axis(axis).end()))
                .min(Comparator.comparingInt(near -> near.stream().mapToInt(List::size).sum()))
                .orElseThrow()
                .stream()
                .flatMap(List::stream)
                .toList();
    }

    private void index(List<ScanPart> all, int axis) throws IOException {
        Map<ScanPart.Key, List<ScanPart>> alike =
                all.stream()
                        .collect(
                                groupingBy(
                                        part -> part.keys().get(axis),
                                        LinkedHashMap::new,
                                        toList()));
        Map<ScanPart.Key, IndexRanges> placesByKey = new HashMap<>();
        List<BlockReach> along = new ArrayList<>();
        for (ScanPart.Key key : alike.keySet()) {
            int[] own = places.of(axis, key);
            placesByKey.put(key, placesAmong(IntStream.of(own)));
            for (IndexRanges block : key.inBlocks(IndexRanges.of(0, own.length))) {
                along.add(
                        new BlockReach(
                                key.blockLength(),
                                placesAmong(block.stream().mapToInt(i -> own[(int) i]))));
            }
        }
        parts.add(
                new RangeIndex<>(
                        alike.values(),
                        same -> requireNonNull(placesByKey.get(same.get(0).keys().get(axis)))));
        blocks.add(new RangeIndex<>(along, BlockReach::places));
    }

    private static IndexRanges placesAmong(IntStream places) {
        return IndexRanges.of(
                places.filter(place -> place != AxisMap.DROPPED).sorted().asLongStream());
    }
}
