package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.sink.zarr.SinkSpec;
import io.chunkwise.ndarray.sink.zarr.StoreLayout;

import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;

import java.io.IOException;
import java.util.List;

/**
 * The grid that a job writes: its layout, and the coordinates that give every key its index.
 *
 * @param start the length of the first dimension before the new rows
 * @param axes the coordinates, with those that the store already has
 */
record GridPlan(long start, StoreLayout layout, List<KeyValues> axes) {

    byte[] toBytes() throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(1 << 12);

        out.writeLong(start);
        layout.write(out);
        for (KeyValues axis : axes) {
            axis.write(out);
        }
        return out.getCopyOfBuffer();
    }

    static GridPlan read(SinkSpec spec, DataInputView in) throws IOException {
        return new GridPlan(
                in.readLong(),
                StoreLayout.read(spec.path(), spec.store(), in),
                KeyValues.read(spec.store().coordinates(), in));
    }

    /** Whether the store has none of the coordinates yet. */
    boolean isNew() {
        return layout.chunkings().isEmpty();
    }

    /** One for each set of variables that are cut alike. */
    List<TileGrid> tileGrids() {
        return layout.tileSets().stream().map(set -> new TileGrid(this, set)).toList();
    }
}
