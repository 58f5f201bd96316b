package io.chunkwise.ndarray.rechunk;

import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Cells;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** Another source's cells, moved, reversed, transposed or repeated. No cell is copied. */
@Internal
public final class PlacedCells implements CellSource {

    private final CellSource source;

    private final List<AxisMap> axes;

    /**
     * @param axes a map for each dimension of the result. Every dimension of {@code source} must
     *     occur in one of them.
     */
    public PlacedCells(CellSource source, List<AxisMap> axes) {
        this.source = source;
        this.axes = axes;
    }

    int rank() {
        return axes.size();
    }

    /** The indexes along a dimension that have cells. */
    IndexRanges indexes(int axis) {
        return axes.get(axis).targets();
    }

    @Override
    public long decodedLength(int axis, long start, long end) {
        AxisMap map = axes.get(axis);
        List<AxisMap.Stretch> stretches = map.between(start, end);
        if (stretches.isEmpty()) {
            return 0;
        }
        if (map.sourceAxis() == AxisMap.NEW_AXIS) {
            return map.targets().size();
        }
        IndexRanges needed = AxisMap.sources(stretches);
        return source.decodedLength(map.sourceAxis(), needed.first(), needed.end());
    }

    @Override
    public void read(Box box, Patch.Consumer consumer) throws IOException {
        List<List<AxisMap.Stretch>> wanted = new ArrayList<>();
        SortedMap<Integer, IndexRanges> needed = new TreeMap<>();
        for (int axis = 0; axis < axes.size(); axis++) {
            AxisMap map = axes.get(axis);
            IndexRanges indexes = box.axis(axis);
            List<AxisMap.Stretch> stretches = new ArrayList<>();
            for (int range = 0; range < indexes.rangeCount(); range++) {
                stretches.addAll(map.between(indexes.start(range), indexes.end(range)));
            }
            if (stretches.isEmpty()) {
                return;
            }
            wanted.add(stretches);
            if (map.sourceAxis() != AxisMap.NEW_AXIS) {
                needed.put(map.sourceAxis(), AxisMap.sources(stretches));
            }
        }
        source.read(
                new Box(List.copyOf(needed.values())),
                patch -> cut(patch, wanted, new ArrayList<>(), consumer));
    }

    /**
     * Hands over a patch for each combination of stretches that the source's patch has cells of.
     */
    private void cut(
            Patch patch,
            List<List<AxisMap.Stretch>> wanted,
            List<AxisMap.Stretch> chosen,
            Patch.Consumer consumer)
            throws IOException {
        int axis = chosen.size();
        if (axis == axes.size()) {
            consumer.accept(place(patch, chosen));
            return;
        }
        int own = axes.get(axis).sourceAxis();
        for (AxisMap.Stretch stretch : wanted.get(axis)) {
            AxisMap.Stretch part =
                    own == AxisMap.NEW_AXIS
                            ? stretch
                            : stretch.inSource(
                                    patch.origin()[own], patch.origin()[own] + patch.shape()[own]);
            if (part.length() > 0) {
                chosen.add(part);
                cut(patch, wanted, chosen, consumer);
                chosen.remove(axis);
            }
        }
    }

    private Patch place(Patch patch, List<AxisMap.Stretch> stretches) {
        long[] start = patch.origin().clone();
        for (int axis = 0; axis < axes.size(); axis++) {
            if (axes.get(axis).sourceAxis() != AxisMap.NEW_AXIS) {
                start[axes.get(axis).sourceAxis()] = stretches.get(axis).source();
            }
        }
        List<Cells> placed = new ArrayList<>();
        for (Cells cells : patch.cellsFrom(start)) {
            int[] strides = new int[axes.size()];
            Arrays.setAll(
                    strides,
                    axis ->
                            stretches.get(axis).step() == 0
                                    ? 0
                                    : stretches.get(axis).step()
                                            * cells.stride(axes.get(axis).sourceAxis()));
            placed.add(cells.withStrides(strides));
        }
        return new Patch(
                stretches.stream().mapToLong(AxisMap.Stretch::target).toArray(),
                stretches.stream().mapToInt(stretch -> (int) stretch.length()).toArray(),
                placed);
    }
}
