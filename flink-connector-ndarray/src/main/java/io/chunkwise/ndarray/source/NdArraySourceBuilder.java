package io.chunkwise.ndarray.source;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.schema.SchemaInference;
import io.chunkwise.ndarray.source.reader.ReaderSettings;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

import static java.util.Objects.requireNonNull;

/** Builds an {@link NdArraySource}. Only the path is required. */
@PublicEvolving
public final class NdArraySourceBuilder {

    private final List<RowType.RowField> columns = new ArrayList<>();
    private @Nullable Path path;
    private String group = "";
    private List<String> dimensions = List.of();
    private MemorySize budget = SharedOptions.SCAN_MEMORY_BUDGET.defaultValue();
    private @Nullable Integer concurrency;

    NdArraySourceBuilder() {}

    /** The store, on any of Flink's file systems. */
    public NdArraySourceBuilder setPath(String path) {
        this.path = Storage.parse(path);
        return this;
    }

    /** A group inside the store, such as {@code forecast/surface}. */
    public NdArraySourceBuilder setGroup(String group) {
        this.group = group;
        return this;
    }

    /** Adds a column, as a table would declare it. With none added, the columns are inferred. */
    public NdArraySourceBuilder addColumn(String name, DataType type) {
        columns.add(new RowType.RowField(name, type.getLogicalType()));
        return this;
    }

    /** The dimensions whose cells are the rows, if not those that the columns have. */
    public NdArraySourceBuilder setDimensions(String... dimensions) {
        this.dimensions = List.of(dimensions);
        return this;
    }

    /** The bytes that one reader may have in flight. */
    public NdArraySourceBuilder setMemoryBudget(MemorySize budget) {
        this.budget = budget;
        return this;
    }

    /** How many chunks one reader fetches and decodes at once. */
    public NdArraySourceBuilder setConcurrency(int concurrency) {
        this.concurrency = concurrency;
        return this;
    }

    /**
     * Builds the source. Only inferring the columns reads the store.
     *
     * @throws UncheckedIOException if the columns are to be inferred, and the store cannot be read
     */
    public NdArraySource build() {
        Path store = requireNonNull(path, "The path is required.");
        RowType declared = columns.isEmpty() ? inferColumns(store) : new RowType(columns);
        return new NdArraySource(
                store,
                ScanSpec.of(group, declared, dimensions),
                new ReaderSettings(budget.getBytes(), concurrency));
    }

    private RowType inferColumns(Path store) {
        try {
            return new SchemaInference(Datasets.open(new Storage(), store, group))
                    .columns(dimensions);
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }
}
