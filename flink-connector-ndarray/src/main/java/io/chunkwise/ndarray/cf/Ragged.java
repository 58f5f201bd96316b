package io.chunkwise.ndarray.cf;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.model.Dataset;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.List;

/** CF's ragged arrays, seen as plain variables with one cell for each observation. */
@Internal
public final class Ragged {

    private Ragged() {}

    /** The sets of sample dimensions that line up, largest first; empty if nothing is ragged. */
    public static List<List<String>> sampleDimensions(Dataset dataset) {
        return List.of();
    }

    /** The dataset with a row for each observation of the named variables and dimensions. */
    public static Dataset flatten(Storage storage, Dataset dataset, List<String> names)
            throws IOException {
        return dataset;
    }
}
