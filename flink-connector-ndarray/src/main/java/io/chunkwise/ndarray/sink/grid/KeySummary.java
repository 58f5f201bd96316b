package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.sink.zarr.StoreSpec;

import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.List;

/**
 * What the {@link GridPlanner} needs to know of some rows. Each pack of the {@link GridPacker}
 * starts with a summary.
 *
 * @param bytes the measured width of all the rows
 * @param keys for each dimension, a list of values that includes every row's key
 */
record KeySummary(long rows, long bytes, List<KeyValues> keys) {

    void write(DataOutputView out) throws IOException {
        out.writeLong(rows);
        out.writeLong(bytes);
        for (KeyValues values : keys) {
            values.write(out);
        }
    }

    static KeySummary read(StoreSpec store, DataInputView in) throws IOException {
        return new KeySummary(
                in.readLong(), in.readLong(), KeyValues.read(store.coordinates(), in));
    }
}
