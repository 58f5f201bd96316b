package io.chunkwise.ndarray.rechunk;

import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * How the tiles of a grid are gathered into groups, each of which one worker writes at a time.
 *
 * <p>A chunk of the source is decoded once for every group that needs a part of it, so larger
 * groups read less. But a group that does not fit in a worker's memory must go through disk, and
 * too few groups leave workers idle. The plan weighs these three.
 *
 * @param shape the lengths of the grid's dimensions
 * @param tile the cells of a tile along each dimension
 * @param group the tiles of a group along each dimension
 * @param spills whether a group is too large for a worker's memory
 */
@Internal
public record TileGroups(List<Long> shape, List<Integer> tile, List<Integer> group, boolean spills)
        implements Serializable {

    // These costs are multiples of the cost of decoding the source once.
    private static final double WRITING = 3;
    private static final double SPILLING = 3;

    /**
     * A larger group size is considered only if it decodes less than this fraction of what a
     * smaller size decodes.
     */
    private static final double WORTHWHILE = 0.97;

    private static final int SAMPLED_GROUPS = 32;

    /** Every group length up to this many tiles is tried, and only a few above it. */
    private static final int SMALL = 16;

    /**
     * A group's size along some of the dimensions.
     *
     * @param tiles the product of the lengths
     * @param reads how often each cell of the source is decoded
     */
    private record GroupSize(List<Integer> lengths, double tiles, double reads) {

        GroupSize and(GroupSize next) {
            return new GroupSize(
                    Stream.concat(lengths.stream(), next.lengths.stream()).toList(),
                    tiles * next.tiles,
                    reads * next.reads);
        }
    }

    /**
     * @param cellBytes the heap that one cell of every variable takes
     * @param workerBytes the bytes of tiles that each worker may hold
     */
    public static TileGroups plan(
            CellSource source,
            List<Long> shape,
            List<Integer> tile,
            long cellBytes,
            long workerBytes,
            int workers) {
        double tileBytes =
                tile.stream()
                        .mapToDouble(Integer::doubleValue)
                        .reduce((double) cellBytes, (bytes, length) -> bytes * length);
        TileGroups best = null;
        double least = Double.POSITIVE_INFINITY;
        for (GroupSize option : options(source, shape, tile)) {
            boolean spills = option.tiles() > 1 && option.tiles() * tileBytes > workerBytes;
            TileGroups plan = new TileGroups(shape, tile, option.lengths(), spills);
            double groups = (double) Math.max(1, plan.count());
            double cost =
                    (option.reads() + WRITING + (spills ? SPILLING : 0))
                            * Math.ceil(groups / workers)
                            / groups;
            if (cost < least) {
                best = plan;
                least = cost;
            }
        }
        return requireNonNull(best);
    }

    /** The shape of the boxes of at most this many cells in which the source is decoded least. */
    public static int[] cheapestBox(CellSource source, List<Long> shape, long mostCells) {
        List<GroupSize> options = options(source, shape, Collections.nCopies(shape.size(), 1));
        return toArray(
                options.stream()
                        .filter(option -> option.tiles() <= (double) mostCells)
                        .reduce(options.get(0), (smaller, larger) -> larger)
                        .lengths());
    }

    public long count() {
        return groups().size();
    }

    /** The cells of a group. Groups are numbered in C order. */
    Box cells(long number) {
        Box tiles = tiles(number);
        return tiles.map(
                axis ->
                        IndexRanges.of(
                                tiles.axis(axis).first() * tile.get(axis),
                                Math.min(
                                        shape.get(axis), tiles.axis(axis).end() * tile.get(axis))));
    }

    /** The positions of a group's tiles. */
    Box tiles(long number) {
        return allTiles().within(groups().get(number), toArray(group));
    }

    int[] tileShape() {
        return toArray(tile);
    }

    private Box groups() {
        return allTiles().tiles(toArray(group));
    }

    private Box allTiles() {
        return new Box(shape.stream().map(length -> IndexRanges.of(0, length)).toList())
                .tiles(tileShape());
    }

    /** The sizes of groups that are worth a look, from small to large. */
    private static List<GroupSize> options(
            CellSource source, List<Long> shape, List<Integer> tile) {
        List<GroupSize> options = List.of(new GroupSize(List.of(), 1, 1));
        for (int axis = 0; axis < shape.size(); axis++) {
            List<GroupSize> along = optionsAlong(source, axis, shape.get(axis), tile.get(axis));
            options =
                    worthwhile(
                            options.stream().flatMap(earlier -> along.stream().map(earlier::and)));
        }
        return options;
    }

    private static List<GroupSize> optionsAlong(
            CellSource source, int axis, long length, int tile) {
        long tiles = Math.min(Integer.MAX_VALUE, (length + tile - 1) / tile);
        if (tiles <= 1) {
            return List.of(new GroupSize(List.of(1), 1, 1));
        }
        long chunk = Math.max(1, source.decodedLength(axis, 0, 1));
        long aligned = chunk / BigInteger.valueOf(chunk).gcd(BigInteger.valueOf(tile)).longValue();
        LongStream.Builder counts = LongStream.builder().add(aligned);
        for (long n = 1; n <= SMALL; n++) {
            counts.add(n)
                    .add((tiles + n - 1) / n)
                    .add((n * chunk + tile - 1) / tile)
                    .add(chunk / n / tile);
        }
        LongStream.iterate(SMALL, count -> count < tiles, count -> count * 3 / 2).forEach(counts);
        double once = (double) Math.max(1, source.decodedLength(axis, 0, length));
        return worthwhile(
                counts.build()
                        .filter(count -> count >= 1 && count <= tiles)
                        .distinct()
                        .mapToObj(
                                count ->
                                        new GroupSize(
                                                List.of((int) count),
                                                (double) count,
                                                Math.max(
                                                        1,
                                                        decodedIndexes(
                                                                        source,
                                                                        axis,
                                                                        length,
                                                                        count * tile)
                                                                / once))));
    }

    /** The indexes that all groups of one length decode between them, going by a sample. */
    private static double decodedIndexes(
            CellSource source, int axis, long length, long groupLength) {
        long groups = (length + groupLength - 1) / groupLength;
        long sampled = Math.min(groups, SAMPLED_GROUPS);
        double total = 0;
        for (long start = 0; start < sampled * groupLength; start += groupLength) {
            total +=
                    (double)
                            source.decodedLength(
                                    axis, start, Math.min(length, start + groupLength));
        }
        return total * (double) length / (double) Math.min(length, sampled * groupLength);
    }

    /** The sizes that decode less than every smaller size, from small to large. */
    private static List<GroupSize> worthwhile(Stream<GroupSize> options) {
        List<GroupSize> kept = new ArrayList<>();
        for (GroupSize option :
                options.sorted(
                                Comparator.comparingDouble(GroupSize::tiles)
                                        .thenComparingDouble(GroupSize::reads))
                        .toList()) {
            if (kept.isEmpty() || option.reads() < WORTHWHILE * kept.get(kept.size() - 1).reads()) {
                kept.add(option);
            }
        }
        return kept;
    }

    private static int[] toArray(List<Integer> lengths) {
        return lengths.stream().mapToInt(Integer::intValue).toArray();
    }
}
