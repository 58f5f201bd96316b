package io.chunkwise.ndarray.rechunk;

import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Joins several sources into one grid. The sources must have different cells, or agree on the cells
 * that they share.
 */
@Internal
public final class JoinedCells implements CellSource {

    private final List<PlacedCells> parts;

    /** For each dimension, the parts in groups that have the same indexes along it. */
    private final List<RangeIndex<List<PlacedCells>>> byAxis = new ArrayList<>();

    public JoinedCells(List<PlacedCells> parts) {
        this.parts = parts;
        for (int axis = 0; !parts.isEmpty() && axis < parts.get(0).rank(); axis++) {
            int along = axis;
            Map<IndexRanges, List<PlacedCells>> alike = new LinkedHashMap<>();
            parts.forEach(
                    part ->
                            alike.computeIfAbsent(part.indexes(along), absent -> new ArrayList<>())
                                    .add(part));
            byAxis.add(new RangeIndex<>(alike.values(), group -> group.get(0).indexes(along)));
        }
    }

    @Override
    public long decodedLength(int axis, long start, long end) {
        if (parts.isEmpty()) {
            return 0;
        }
        long length =
                byAxis.get(axis).between(start, end).stream()
                        .mapToLong(alike -> alike.get(0).decodedLength(axis, start, end))
                        .sum();
        // Parts that lie side by side along other axes count once.
        return length / Math.max(1, byAxis.get(axis).between(0, 1).size());
    }

    @Override
    public void read(Box box, Patch.Consumer consumer) throws IOException {
        if (box.size() == 0) {
            return;
        }
        // A collection may have many thousands of files, so only those near the box are asked.
        List<List<PlacedCells>> fewest = List.of(parts);
        for (int axis = 0; axis < byAxis.size(); axis++) {
            List<List<PlacedCells>> near =
                    byAxis.get(axis).between(box.axis(axis).first(), box.axis(axis).end());
            fewest = count(near) < count(fewest) ? near : fewest;
        }
        for (List<PlacedCells> alike : fewest) {
            for (PlacedCells part : alike) {
                part.read(box, consumer);
            }
        }
    }

    private static int count(List<List<PlacedCells>> groups) {
        return groups.stream().mapToInt(List::size).sum();
    }
}
