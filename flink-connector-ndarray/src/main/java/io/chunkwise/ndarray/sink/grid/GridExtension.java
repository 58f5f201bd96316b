package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.sink.zarr.StoreLayout;
import io.chunkwise.ndarray.sink.zarr.Tile;
import io.chunkwise.ndarray.sink.zarr.TileSet;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Fits new keys to the axes of an existing grid, or refuses them. */
final class GridExtension {

    private final ZarrLog log;
    private final StoreLayout layout;

    GridExtension(ZarrLog log, StoreLayout layout) {
        this.log = log;
        this.layout = layout;
    }

    /**
     * The store's coordinates, with the new keys appended to the first dimension's.
     *
     * @param keys sorted and distinct, for each dimension
     */
    List<KeyValues> axes(List<KeyValues> keys) throws IOException {
        List<KeyValues> axes = new ArrayList<>();
        for (int axis = 0; axis < keys.size(); axis++) {
            KeyValues stored = coordinate(axis);
            KeyValues added = keys.get(axis);
            KeyLookup lookup = new KeyLookup(stored);
            if (lookup.distinct() < stored.size()) {
                throw refusal("its coordinate '" + name(axis) + "' repeats a value");
            }
            int[] indexes = lookup.indexesOf(added);
            if (axis == 0) {
                grow(stored, added, indexes);
            } else {
                requireAllFound(added, indexes);
            }
            axes.add(stored);
        }
        return axes;
    }

    /**
     * Appends the new keys to the first coordinate. A coordinate that ascends or descends must keep
     * doing so.
     */
    private void grow(KeyValues stored, KeyValues added, int[] indexes) throws IOException {
        int last = stored.size() - 1;
        boolean descends = last > 0 && stored.reversed().isAscending();
        KeyValues more = descends ? added.reversed() : added;
        if (last >= 0
                && (descends
                        ? stored.compare(last, more, 0) <= 0
                        : stored.isAscending() && stored.compare(last, more, 0) >= 0)) {
            throw refusal(
                    "it ends at "
                            + stored.describe(last)
                            + ", and a row has "
                            + more.describe(0)
                            + ", which does not come after that");
        }
        for (int i = 0; i < indexes.length; i++) {
            if (indexes[i] >= 0) {
                throw refusal("a row has " + added.describe(i) + ", which is there already");
            }
        }
        stored.addAll(more);
        if (isUnlabelled(0)
                && IntStream.of(counting(0, stored.size()).indexesOf(more)).anyMatch(i -> i < 0)) {
            throw refusal(
                    "'"
                            + name(0)
                            + "' has no coordinate, so its keys must count on from "
                            + (last + 1));
        }
    }

    private void requireAllFound(KeyValues keys, int[] indexes) throws IOException {
        for (int i = 0; i < indexes.length; i++) {
            if (indexes[i] < 0) {
                throw refusal(
                        "a row has "
                                + keys.describe(i)
                                + ", which is not on that axis, and only the first dimension can grow");
            }
        }
    }

    private KeyValues coordinate(int axis) throws IOException {
        long length = layout.extent().shape().get(axis);
        KeyCollector.requireFewEnough(
                layout.path(), layout.spec(), Limits.product(length, Long.BYTES));
        if (isUnlabelled(axis)) {
            return counting(axis, length);
        }
        TileSet chunks = layout.coordinate(axis);
        KeyValues values = new KeyValues(layout.spec().coordinates().get(axis));
        for (long position = 0; values.size() < length; position++) {
            try (Tile tile = chunks.load(log, position)) {
                values.addCells(
                        tile.buffers().get(0),
                        (int) Math.min(chunks.cells(), length - values.size()));
            }
        }
        return values;
    }

    private KeyValues counting(int axis, long length) {
        KeyValues values = new KeyValues(layout.spec().coordinates().get(axis));
        LongStream.range(0, length).forEach(values::addBits);
        return values;
    }

    private boolean isUnlabelled(int axis) {
        return layout.spec().unlabelled().contains(name(axis));
    }

    private String name(int axis) {
        return layout.spec().dimensions().get(axis);
    }

    private IOException refusal(String reason) {
        return new IOException(
                layout.path()
                        + ": the grid cannot be extended: "
                        + reason
                        + ". Nothing was changed.");
    }
}
