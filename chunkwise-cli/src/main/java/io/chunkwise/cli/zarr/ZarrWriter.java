package io.chunkwise.cli.zarr;

import io.chunkwise.cli.dataset.OutputDataset;
import io.chunkwise.cli.dataset.OutputVariable;
import io.chunkwise.cli.dataset.Recoding;
import io.chunkwise.cli.dataset.TileWorkers;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.sink.table.NamedLengths;
import io.chunkwise.ndarray.sink.table.NdArraySinkOptions;
import io.chunkwise.ndarray.sink.zarr.Chunking;
import io.chunkwise.ndarray.sink.zarr.StoreCopy;

import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.function.ThrowingRunnable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Replaces a store with some datasets, in one commit. */
public final class ZarrWriter {

    private ZarrWriter() {}

    /**
     * @param groups the datasets by their paths in the store; the root's path is empty
     * @param options the Zarr sink's options
     * @param beforeCommit throws to prevent the commit, as when a source file changed while it was
     *     read
     */
    public static void write(
            Map<String, OutputDataset> groups,
            Path path,
            ReadableConfig options,
            TileWorkers workers,
            ThrowingRunnable<IOException> beforeCommit)
            throws IOException, InterruptedException {
        Set<String> dimensions =
                groups.values().stream()
                        .flatMap(group -> group.dimensions().stream())
                        .map(Dimension::name)
                        .collect(Collectors.toCollection(LinkedHashSet::new));
        ChunkShapes shapes =
                new ChunkShapes(
                        NamedLengths.parse(options, NdArraySinkOptions.CHUNKS, dimensions),
                        NamedLengths.parse(options, NdArraySinkOptions.SHARDS, dimensions));
        try (StoreCopy store = new StoreCopy(path, options.get(NdArraySinkOptions.ZARR_VERSION))) {
            List<TileWorkers.Task> tasks = new ArrayList<>();
            for (Map.Entry<String, OutputDataset> group : groups.entrySet()) {
                store.addGroup(group.getKey(), group.getValue().attributes());
                for (OutputVariable variable : group.getValue().variables()) {
                    Chunking chunking = shapes.of(variable, group.getValue().role(variable));
                    tasks.add(
                            new TileWorkers.Task(
                                    variable,
                                    chunking.tile(),
                                    store.addArray(group.getKey(), array(variable), chunking)));
                }
            }
            workers.write(tasks);
            beforeCommit.run();
            store.commit();
        }
    }

    /** Zarr has its own place for a fill value, which takes only what a cell can hold. */
    private static StoreCopy.Array array(OutputVariable variable) {
        Object fill = variable.attributes().get(OutputVariable.FILL_VALUE);
        ElementType type = variable.type();
        boolean fits =
                switch (type.kind()) {
                    case FLOAT -> fill == null || fill instanceof Number;
                    case BOOL, INT, UINT -> fill != null && variable.canBeMissing();
                    case CHARS, UNICODE ->
                            fill instanceof String text
                                    && type.stringAt(type.encode(text), 0).equals(text);
                    case TEXT, OPAQUE -> fill instanceof String;
                };
        Attributes attributes =
                Recoding.without(variable.attributes(), Set.of(OutputVariable.FILL_VALUE));
        if (fill != null && !fits && attributes.get("missing_value") == null) {
            attributes = attributes.with("missing_value", fill);
        }
        return new StoreCopy.Array(
                variable.name(), variable.dimensions(), variable.cellKind(), fits, attributes);
    }
}
