package io.chunkwise.ndarray.model;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/**
 * The datasets in one file or Zarr folder: one in most formats, many in atlas. Thread-safe, and
 * holds nothing open.
 */
@Internal
public interface Store {

    /**
     * The number of members, which are the store's datasets. They are numbered from 0, and a number
     * always means the same dataset.
     */
    int size();

    /** A member, or null if it has been deleted. Neighbours are cheapest to open together. */
    @Nullable Dataset open(int member) throws IOException;

    /** Whether the format holds named datasets, however many this store has. */
    default boolean isContainer() {
        return false;
    }

    static Store of(Dataset dataset) {
        return new Store() {
            @Override
            public int size() {
                return 1;
            }

            @Override
            public Dataset open(int member) {
                return dataset;
            }
        };
    }
}
