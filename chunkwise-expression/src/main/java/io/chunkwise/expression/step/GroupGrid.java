package io.chunkwise.expression.step;

import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.Axis;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.types.logical.BigIntType;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntSupplier;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * Numbers the groups of keys that each follow an axis of their own, as latitude and longitude do,
 * and stores nothing for a single group.
 *
 * <p>Each key's values are numbered in a table of their own. A <i>segment</i> is the consecutive
 * values that a key takes in one batch, and a <i>box</i> has a group for each combination of one
 * segment of each key. That works as long as any two segments of a key are equal or disjoint.
 */
final class GroupGrid implements GroupKeys {

    /** What {@link #bind} gives for a batch that is no box. */
    static final int NO_BOX = -1;

    private static final int BYTES_PER_SEGMENT = 96;

    /**
     * @param first the number of the first value in the key's table
     * @param stride the distance between the groups of two neighbouring values
     */
    private record Segment(int first, int length, int stride) {}

    private final List<GroupTable> values;

    /** For each key, the lengths of its segments by their first values. */
    private final List<Map<Integer, Integer>> segmentLengths;

    private final Map<List<Segment>, Integer> firstGroups = new HashMap<>();
    private final TreeMap<Integer, List<Segment>> boxesByFirstGroup = new TreeMap<>();
    private final int[] valuesInSegments;

    /** The axis of each key, by its place among the batch's axes, in the first box. */
    private @Nullable List<Integer> layout;

    private int size;

    GroupGrid(int keys) {
        this.values = Stream.generate(() -> new GroupTable(1)).limit(keys).toList();
        this.segmentLengths =
                Stream.<Map<Integer, Integer>>generate(HashMap::new).limit(keys).toList();
        this.valuesInSegments = new int[keys];
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public long bytes() {
        return values.stream().mapToLong(GroupTable::bytes).sum()
                + (long) BYTES_PER_SEGMENT * values.size() * firstGroups.size();
    }

    /**
     * Returns what gives the group of the current batch's first cell, or {@link #NO_BOX}. The other
     * cells' groups follow in order. After {@code NO_BOX} the grid takes no more batches.
     */
    IntSupplier bind(List<BatchColumn> keys, Axes axes) {
        List<Axis> keyAxes = keys.stream().flatMap(key -> key.axes().list().stream()).toList();
        List<Integer> places =
                keys.stream()
                        .map(key -> key.axes().list())
                        .map(own -> own.isEmpty() ? -1 : axes.list().indexOf(own.get(0)))
                        .toList();
        layout = layout == null ? places : layout;
        if (keys.stream().anyMatch(key -> key.axes().list().size() > 1)
                || keyAxes.size() != axes.list().size()
                || !keyAxes.containsAll(axes.list())
                || !layout.equals(places)) {
            return () -> NO_BOX;
        }
        List<BatchColumn> numbers = new ArrayList<>();
        for (BatchColumn key : keys) {
            numbers.add(numbered(key, values.get(numbers.size())));
        }
        return () -> firstGroup(numbers, axes);
    }

    private static BatchColumn numbered(BatchColumn key, GroupTable table) {
        return new BatchColumn(key.axes(), new BigIntType(false)) {
            @Override
            protected Vector compute(Vector into) {
                into.failure = key.values().failure;
                table.number(new Vector[] {key.values()}, into);
                return into;
            }
        };
    }

    private int firstGroup(List<BatchColumn> numbers, Axes axes) {
        List<Segment> box = new ArrayList<>();
        for (BatchColumn column : numbers) {
            Vector own = column.values();
            if (own.failure != null || !own.countsUp() || !takeSegment(box.size(), own)) {
                return NO_BOX;
            }
            int stride = own.size == 1 ? 1 : axes.stride(column.axes().list().get(0));
            box.add(new Segment((int) own.longs[0], own.size, stride));
        }
        Integer first = firstGroups.get(box);
        if (first == null) {
            first = size;
            firstGroups.put(box, first);
            boxesByFirstGroup.put(first, box);
            size += axes.size();
        }
        return first;
    }

    /** Whether some consecutive numbers of a key's values are a known segment, or all new. */
    private boolean takeSegment(int key, Vector numbers) {
        int first = (int) numbers.longs[0];
        if (first == valuesInSegments[key]) {
            valuesInSegments[key] += numbers.size;
            segmentLengths.get(key).put(first, numbers.size);
        }
        return segmentLengths.get(key).getOrDefault(first, 0) == numbers.size;
    }

    @Override
    public void read(int key, int firstGroup, Vector into) {
        for (int cell = 0; cell < into.size; ) {
            Map.Entry<Integer, List<Segment>> box =
                    requireNonNull(boxesByFirstGroup.floorEntry(firstGroup + cell));
            Integer nextBox = boxesByFirstGroup.higherKey(box.getKey());
            int end = Math.min(into.size, (nextBox == null ? size : nextBox) - firstGroup);
            Segment segment = box.getValue().get(key);
            for (int place = firstGroup + cell - box.getKey(); cell < end; cell++, place++) {
                int value = segment.first() + place / segment.stride() % segment.length();
                values.get(key).read(0, value, into, cell);
            }
        }
    }
}
