package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.rechunk.AxisMap;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;

import java.io.IOException;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;

/**
 * Finds the <i>place</i> of a key: its index along a dimension, in the part of the grid that a job
 * writes. Not thread-safe.
 */
final class KeyPlaces {

    private final GridPlan plan;
    private final List<KeyLookup> axes;
    private final int skipped;
    private final IdentityHashMap<ScanPart.Key, int[]> known = new IdentityHashMap<>();

    /**
     * @param skipped the indexes of the first dimension that come before the first place
     */
    KeyPlaces(GridPlan plan, int skipped) {
        this.plan = plan;
        this.axes = plan.axes().stream().map(KeyLookup::new).toList();
        this.skipped = skipped;
    }

    /**
     * The place of each key along a dimension. A key is {@link AxisMap#DROPPED} if it is not on the
     * axis or the store has it already, which happens when the query's condition leaves the key
     * without a row.
     */
    int[] of(int axis, KeyValues keys) {
        long firstNew = axis == 0 ? plan.start() : 0;
        int shift = axis == 0 ? skipped : 0;
        int[] places = axes.get(axis).indexesOf(keys);
        Arrays.setAll(places, i -> places[i] < firstNew ? AxisMap.DROPPED : places[i] - shift);
        return places;
    }

    /**
     * The places of a dataset's key values. The array is cached, so the caller must not change it.
     */
    int[] of(int axis, ScanPart.Key key) throws IOException {
        int[] places = known.get(key);
        if (places == null) {
            ArraySpec coordinate = plan.layout().spec().coordinates().get(axis);
            places = of(axis, key.read(coordinate));
            known.put(key, places);
        }
        return places;
    }
}
