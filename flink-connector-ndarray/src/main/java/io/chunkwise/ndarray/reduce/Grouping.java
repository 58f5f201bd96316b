package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.row.ColumnReader;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Finds the group of each cell of a box, by evaluating the keys along their own dimensions only.
 */
final class Grouping {

    private final List<BoundFormula> formulas;
    private final List<KeySet> sets = new ArrayList<>();
    private final int[] scattered = new int[ColumnReader.RUN];

    /** The set that varies along the runs of the current box, if any does. */
    private @Nullable KeySet alongRuns;

    /** Keys that share dimensions with each other, and with no other key. */
    private static final class KeySet {
        final List<Integer> keys = new ArrayList<>();
        final BitSet axes = new BitSet();

        /** For each cell of the box's shadow on the axes, what it adds to a group's number. */
        int[] offsets = {};

        int[] strides = {};
        boolean distinct;
        boolean consecutive;
    }

    Grouping(List<Formula> keys, BoundColumns columns) {
        this.formulas = keys.stream().map(columns::formula).toList();
        for (int key = 0; key < keys.size(); key++) {
            KeySet merged = new KeySet();
            merged.axes.or(formulas.get(key).axes());
            List<KeySet> overlapping =
                    sets.stream().filter(set -> set.axes.intersects(merged.axes)).toList();
            for (KeySet set : overlapping) {
                merged.keys.addAll(set.keys);
                merged.axes.or(set.axes);
            }
            merged.keys.add(key);
            sets.removeAll(overlapping);
            sets.add(merged);
        }
        sets.sort(Comparator.comparing(set -> set.axes.length()));
    }

    /** Evaluates the keys for a box, and returns the sides of its tile. */
    List<Tile.Side> prepare(Block block, Run first) throws IOException {
        Deque<Tile.Side> sides = new ArrayDeque<>();
        alongRuns = null;
        int groupStride = 1;
        for (int i = sets.size() - 1; i >= 0; i--) {
            KeySet set = sets.get(i);
            Tile.Side side = number(set, block, groupStride);
            sides.addFirst(side);
            if (first.varies(set.strides) && side.values().size() > 1) {
                alongRuns = set;
            }
            set.distinct = side.values().size() == set.offsets.length;
            set.consecutive = groupStride == 1 && set.distinct;
            groupStride *= side.values().size();
        }
        return List.copyOf(sides);
    }

    private Tile.Side number(KeySet set, Block block, int groupStride) throws IOException {
        List<List<@Nullable Object>> byKey = new ArrayList<>();
        for (int key : set.keys) {
            byKey.add(formulas.get(key).evaluate(block, set.axes));
        }
        Map<List<@Nullable Object>, Integer> numbers = new LinkedHashMap<>();
        set.strides = BoundFormula.strides(block.box(), set.axes);
        set.offsets = new int[byKey.get(0).size()];
        for (int cell = 0; cell < set.offsets.length; cell++) {
            if (cell > 0 && repeats(byKey, cell)) {
                set.offsets[cell] = set.offsets[cell - 1];
                continue;
            }
            List<@Nullable Object> values = new ArrayList<>(byKey.size());
            for (List<@Nullable Object> key : byKey) {
                values.add(key.get(cell));
            }
            set.offsets[cell] =
                    groupStride * numbers.computeIfAbsent(values, absent -> numbers.size());
        }
        return new Tile.Side(set.keys, List.copyOf(numbers.keySet()));
    }

    private static boolean repeats(List<List<@Nullable Object>> byKey, int cell) {
        for (List<@Nullable Object> key : byKey) {
            if (!Objects.equals(key.get(cell), key.get(cell - 1))) {
                return false;
            }
        }
        return true;
    }

    /** Whether some key may vary along a dimension. */
    boolean isKeyed(int axis) {
        return sets.stream().anyMatch(set -> set.axes.get(axis));
    }

    /** Whether every group has as many of the box's cells as any other. */
    boolean isEven() {
        return sets.stream().allMatch(set -> set.distinct);
    }

    /** Whether each run of the box lies in one group. */
    boolean foldsRuns() {
        return alongRuns == null;
    }

    /** Whether each run's cells lie in consecutive groups. */
    boolean spreadsRuns() {
        return alongRuns != null && alongRuns.consecutive;
    }

    /** The group of the run's first cell. */
    int first(Run run) {
        int group = 0;
        for (int i = 0; i < sets.size(); i++) {
            KeySet set = sets.get(i);
            group += set.offsets[run.offset(set.strides)];
        }
        return group;
    }

    /** The group of each of the run's cells, valid until the next call. */
    int[] each(Run run) {
        int first = first(run);
        if (alongRuns == null) {
            Arrays.fill(scattered, 0, run.length, first);
            return scattered;
        }
        int[] offsets = alongRuns.offsets;
        int at = run.offset(alongRuns.strides);
        int base = first - offsets[at];
        for (int i = 0; i < run.length; i++) {
            scattered[i] = base + offsets[at + i];
        }
        return scattered;
    }
}
