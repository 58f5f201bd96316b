package io.chunkwise.ndarray.sink;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.sink.RowWidth;
import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;
import io.chunkwise.ndarray.sink.zarr.Chunking;
import io.chunkwise.ndarray.sink.zarr.ColumnEncodings;
import io.chunkwise.ndarray.sink.zarr.ColumnOptions;
import io.chunkwise.ndarray.sink.zarr.SinkSpec;
import io.chunkwise.ndarray.sink.zarr.SourceMetadata;
import io.chunkwise.ndarray.sink.zarr.StoreSpec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/** Builds an {@link NdArraySink}. The path and the columns are required. */
@PublicEvolving
public final class NdArraySinkBuilder {

    /**
     * The heap that a writer needs beside its tiles: a compressed chunk, and the compressor's
     * tables.
     */
    private static final long STANDING_BYTES = SinkSpec.CHUNK_BYTES + (2 << 20);

    private final List<RowType.RowField> columns = new ArrayList<>();
    private final Map<String, Integer> lengths = new HashMap<>();
    private final Map<String, String> fills = new HashMap<>();
    private final Map<String, Map<String, String>> columnAttributes = new HashMap<>();
    private final Map<String, String> attributes = new TreeMap<>();
    private final Map<String, Integer> chunkLengths = new HashMap<>();
    private final Map<String, Boolean> descending = new HashMap<>();
    private SourceMetadata metadata = SourceMetadata.NONE;
    private @Nullable Path path;
    private List<String> dimensions = List.of();
    private List<Integer> chunks = List.of();
    private List<Integer> shards = List.of();
    private int version = 3;
    private boolean versionGiven;
    private boolean overwrite;
    private boolean allowStaleRestore;
    private String group = "";
    private MemorySize budget = SharedOptions.SINK_MEMORY_BUDGET.defaultValue();
    private @Nullable Integer parallelism;

    NdArraySinkBuilder() {}

    /** The store, on any of Flink's file systems. */
    public NdArraySinkBuilder setPath(String path) {
        this.path = Storage.parse(path);
        return this;
    }

    /** The group to write, such as {@code forecast} or {@code a/b}. The default is the root. */
    public NdArraySinkBuilder setGroup(String group) {
        this.group = group.replaceAll("^/+|/+$", "");
        return this;
    }

    /** Adds the next column of the rows. */
    public NdArraySinkBuilder addColumn(String name, DataType type) {
        columns.add(new RowType.RowField(name, type.getLogicalType()));
        return this;
    }

    /** The key columns of a grid, in the order of its dimensions. With none, rows are appended. */
    public NdArraySinkBuilder setDimensions(String... columns) {
        this.dimensions = List.of(columns);
        return this;
    }

    /** The length of every value of an ARRAY column. Each ARRAY column needs one. */
    public NdArraySinkBuilder setArrayLength(String column, int length) {
        lengths.put(column, length);
        return this;
    }

    /** The stored value that stands for NULL in a column of integers or strings. */
    public NdArraySinkBuilder setFillValue(String column, String value) {
        fills.put(column, value);
        return this;
    }

    /** An attribute of the dataset. */
    public NdArraySinkBuilder setAttribute(String name, String value) {
        attributes.put(name, value);
        return this;
    }

    /** An attribute of a column's variable, such as {@code units}. */
    public NdArraySinkBuilder setColumnAttribute(String column, String name, String value) {
        columnAttributes.computeIfAbsent(column, key -> new TreeMap<>()).put(name, value);
        return this;
    }

    /** A chunk's length along each dimension; for appended rows, one number. */
    public NdArraySinkBuilder setChunks(int... lengths) {
        this.chunks = IntStream.of(lengths).boxed().toList();
        return this;
    }

    /** A chunk's length along one of a grid's dimensions. The sink chooses the others. */
    public NdArraySinkBuilder setChunkLength(String dimension, int length) {
        require(length > 0, "A chunk's length must be at least 1, but is " + length);
        chunkLengths.put(dimension, length);
        return this;
    }

    /** Whether a key's coordinate falls in a new store. By default it rises. */
    public NdArraySinkBuilder setDescending(String dimension, boolean falls) {
        descending.put(dimension, falls);
        return this;
    }

    /** What a new store takes over from the tables that a query reads. */
    @Internal
    public NdArraySinkBuilder setSourceMetadata(SourceMetadata metadata) {
        this.metadata = metadata;
        return this;
    }

    /** Keeps chunks together in files of this shape, which is a multiple of theirs. */
    public NdArraySinkBuilder setShards(int... lengths) {
        this.shards = IntStream.of(lengths).boxed().toList();
        return this;
    }

    /** 2 or 3. By default it is that of the store that is added to, or else 3. */
    public NdArraySinkBuilder setZarrVersion(int version) {
        this.version = version;
        this.versionGiven = true;
        return this;
    }

    /** Whether the job replaces a store that is there, rather than add to it. Needs batch mode. */
    public NdArraySinkBuilder setOverwrite(boolean overwrite) {
        this.overwrite = overwrite;
        return this;
    }

    /** Lets a job go on from a savepoint that is not the sink's latest, and so repeat rows. */
    public NdArraySinkBuilder setAllowStaleRestore(boolean allowStaleRestore) {
        this.allowStaleRestore = allowStaleRestore;
        return this;
    }

    /** The bytes that all writers may hold together. */
    public NdArraySinkBuilder setMemoryBudget(MemorySize budget) {
        this.budget = budget;
        return this;
    }

    /** The number of writers, whatever the budget. */
    public NdArraySinkBuilder setParallelism(int parallelism) {
        require(parallelism > 0, "'sink.parallelism' must be at least 1, but is " + parallelism);
        this.parallelism = parallelism;
        return this;
    }

    /**
     * Builds the sink, without touching the store.
     *
     * @throws ValidationException if the settings do not fit each other
     */
    public NdArraySink build() {
        Path store = requireNonNull(path, "The path is required.");
        require(Storage.isWritable(store), store + ": a web server cannot be written to");
        List<String> levels = group.isEmpty() ? List.of() : List.of(group.split("/", -1));
        require(
                levels.stream().allMatch(ArraySpec::isValidName),
                store + ": '" + group + "' is no name for a Zarr group");
        RowType rowType = new RowType(columns);
        StoreSpec storeSpec = storeSpec(rowType);
        Chunking chunking = chunking(storeSpec);
        long unsplittable =
                chunking != null
                        ? chunking.tileCells() * storeSpec.cellBytes()
                        : storeSpec.isGrid()
                                ? SinkSizing.LARGEST_BATCH_BYTES
                                : new RowWidth(rowType, lengths).estimate();
        SinkSizing sizing = new SinkSizing(budget.getBytes(), unsplittable, STANDING_BYTES);
        return new NdArraySink(
                new SinkSpec(
                        folder(store),
                        levels.size(),
                        rowType,
                        storeSpec,
                        new SinkSpec.UserChoices(
                                versionGiven,
                                Set.copyOf(fills.keySet()),
                                chunking,
                                Map.copyOf(chunkLengths),
                                dimensions.stream()
                                        .filter(
                                                name ->
                                                        descending.getOrDefault(
                                                                name, metadata.descends(name)))
                                        .collect(Collectors.toUnmodifiableSet()),
                                metadata),
                        overwrite,
                        sizing),
                parallelism,
                allowStaleRestore);
    }

    private Path folder(Path store) {
        try {
            return group.isEmpty() ? store : Storage.child(store, group);
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
    }

    private StoreSpec storeSpec(RowType rowType) {
        require(
                version == 2 || version == 3,
                "'sink.zarr-version' must be 2 or 3, but is " + version);
        List<String> names = rowType.getFieldNames();
        Stream.of(dimensions, lengths.keySet(), fills.keySet(), columnAttributes.keySet())
                .flatMap(Collection::stream)
                .forEach(
                        name ->
                                require(
                                        names.contains(name),
                                        "There is no column '"
                                                + name
                                                + "'. The columns are "
                                                + names));
        require(
                Set.copyOf(dimensions).size() == dimensions.size()
                        && dimensions.size() < Limits.MAX_RANK,
                "A grid takes fewer than "
                        + Limits.MAX_RANK
                        + " dimensions, all different, but has "
                        + dimensions);
        Stream.of(chunkLengths.keySet(), descending.keySet())
                .flatMap(Collection::stream)
                .forEach(
                        name ->
                                require(
                                        dimensions.contains(name),
                                        "There is no dimension '"
                                                + name
                                                + "'. The dimensions are "
                                                + dimensions));
        List<ArraySpec> coordinates =
                dimensions.stream()
                        .map(
                                name ->
                                        encode(
                                                columns.get(names.indexOf(name)),
                                                ColumnEncodings.Role.COORDINATE))
                        .toList();
        ColumnEncodings.Role role =
                dimensions.isEmpty() ? ColumnEncodings.Role.APPENDED : ColumnEncodings.Role.GRIDDED;
        List<ArraySpec> variables =
                columns.stream()
                        .filter(column -> !dimensions.contains(column.getName()))
                        .map(column -> encode(column, role))
                        .toList();
        require(
                !variables.isEmpty(),
                "A Zarr table needs a column that is not part of its primary key");
        for (ArraySpec variable : variables) {
            if (variable.length() > 0) {
                require(
                        !names.contains(variable.elementDimension()),
                        "The column '"
                                + variable.elementDimension()
                                + "' has the name of the last dimension of '"
                                + variable.name()
                                + "'");
                require(
                        !coordinates.isEmpty() || !variable.name().equals(StoreSpec.ROW),
                        "An ARRAY column cannot have the name of the dimension '"
                                + StoreSpec.ROW
                                + "'");
            }
        }
        return new StoreSpec(
                version,
                dimensions.isEmpty() ? List.of(StoreSpec.ROW) : dimensions,
                coordinates,
                Set.of(),
                variables,
                List.of(),
                new TreeMap<>(attributes));
    }

    private ArraySpec encode(RowType.RowField column, ColumnEncodings.Role role) {
        String name = column.getName();
        return ColumnEncodings.of(
                column,
                role,
                new ColumnOptions(
                        lengths.get(name),
                        fills.get(name),
                        columnAttributes.getOrDefault(name, Map.of())),
                version,
                role == ColumnEncodings.Role.GRIDDED ? dimensions.size() : 1);
    }

    private @Nullable Chunking chunking(StoreSpec store) {
        if (chunks.isEmpty()) {
            require(shards.isEmpty(), "'sink.shards' needs 'sink.chunks'");
            return null;
        }
        requireShape("sink.chunks", chunks, store);
        if (!shards.isEmpty()) {
            require(version == 3, "'sink.shards' needs Zarr 3");
            requireShape("sink.shards", shards, store);
            require(
                    IntStream.range(0, chunks.size())
                            .allMatch(axis -> shards.get(axis) % chunks.get(axis) == 0),
                    "'sink.shards' must be a multiple of the chunks "
                            + chunks
                            + ", but is "
                            + shards);
        }
        Chunking chunking = new Chunking(chunks, shards.equals(chunks) ? List.of() : shards);
        require(
                Limits.product(chunking.tileCells(), store.cellBytes()) <= Limits.MAX_CHUNK_BYTES,
                "One file of every column may hold 1 GiB, which " + chunking + " exceed");
        require(
                chunking.tileCells() / Chunking.unsharded(chunks).tileCells()
                        <= Limits.MAX_METADATA_BYTES / (2 * Long.BYTES),
                "A shard's index may take 32 MiB, which " + chunking + " exceed");
        return chunking;
    }

    private static void requireShape(String option, List<Integer> shape, StoreSpec store) {
        require(
                shape.size() == store.dimensions().size()
                        && shape.stream().allMatch(length -> length > 0),
                "'"
                        + option
                        + "' needs a positive length for each of "
                        + store.dimensions()
                        + ", but is "
                        + shape);
    }

    private static void require(boolean condition, String problem) {
        if (!condition) {
            throw new ValidationException(problem + ".");
        }
    }
}
