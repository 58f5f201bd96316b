package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.Fields;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

import static java.util.Objects.requireNonNull;

/**
 * Checks that a table can add to an existing store, whichever tool wrote it, and finds the types,
 * codecs and chunks with which the columns must be written.
 */
final class StoreFit {

    private final SinkSpec sink;
    private final StoreSpec table;
    private final StoreMetadata metadata;
    private final Dataset dataset;
    private final Map<String, Field> fields = new TreeMap<>();
    private final Map<String, Long> lengths = new HashMap<>();
    private final Map<String, Chunking> chunkings = new HashMap<>();

    private StoreFit(SinkSpec sink, StoreMetadata metadata, Dataset dataset) {
        this.sink = sink;
        this.table = sink.store();
        this.metadata = metadata;
        this.dataset = dataset;
        Fields.of(dataset).forEach(field -> fields.put(field.name(), field));
    }

    /**
     * The store as the table must write it, or null if there is none.
     *
     * @throws IOException if the table cannot add to it
     */
    static @Nullable StoreLayout of(SinkSpec sink, StoreMetadata metadata) throws IOException {
        Dataset dataset = metadata.dataset();
        return dataset == null ? null : new StoreFit(sink, metadata, dataset).layout();
    }

    private StoreLayout layout() throws IOException {
        int version = metadata.version();
        if (sink.requested().version() && version != table.version()) {
            throw misfit("it is Zarr " + version + ", but the table asks for " + table.version());
        }
        List<String> dimensions = dimensions();
        List<ArraySpec> variables = new ArrayList<>();
        for (ArraySpec variable : table.variables()) {
            variables.add(fit(variable, dimensions));
        }
        List<ArraySpec> coordinates = new ArrayList<>();
        Set<String> unlabelled = new HashSet<>();
        for (ArraySpec key : table.coordinates()) {
            if (fields.containsKey(key.name())) {
                coordinates.add(fit(key, List.of(key.name())));
            } else {
                coordinates.add(index(key));
                unlabelled.add(key.name());
            }
        }
        requireAllThatGrows(dimensions.get(0));
        Chunking chunking = requireNonNull(chunkings.get(variables.get(0).name()));
        List<Long> shape =
                dimensions.stream().map(name -> requireNonNull(lengths.get(name))).toList();
        Chunking requestedChunking = sink.requested().chunking();
        boolean chunksAreFixed = shape.get(0) > 0 || metadata.commitNumber() == 0;
        if (requestedChunking != null
                && chunksAreFixed
                && !chunkings.containsValue(requestedChunking)) {
            throw misfit("it has " + chunking + ", but the table asks for " + requestedChunking);
        }
        for (Map.Entry<String, Integer> length : sink.requested().chunkLengths().entrySet()) {
            int axis = dimensions.indexOf(length.getKey());
            if (chunksAreFixed
                    && axis >= 0
                    && chunkings.values().stream()
                            .noneMatch(
                                    own ->
                                            own.chunk().size() == dimensions.size()
                                                    && own.chunk()
                                                            .get(axis)
                                                            .equals(length.getValue()))) {
                throw misfit("it has " + chunking + ", but the table asks for " + length);
            }
        }
        return new StoreLayout(
                sink.path(),
                new StoreSpec(
                        version,
                        dimensions,
                        coordinates,
                        unlabelled,
                        variables,
                        table.scalars(),
                        table.attributes()),
                new Extent(shape, chunking),
                chunkings);
    }

    /**
     * The dimensions to write along. For a grid they are the primary key. Appended rows go along
     * the one dimension that the store's variables share.
     */
    private List<String> dimensions() throws IOException {
        Set<String> used = new LinkedHashSet<>();
        for (ArraySpec variable : table.variables()) {
            used.addAll(cellDimensions(variable));
        }
        if (table.isGrid() ? !used.equals(Set.copyOf(table.dimensions())) : used.size() != 1) {
            throw misfit(
                    "the variables have the dimensions "
                            + used
                            + ", but the table has "
                            + (table.isGrid()
                                    ? "the primary key " + table.dimensions()
                                    : "no primary key"));
        }
        return table.isGrid() ? table.dimensions() : List.copyOf(used);
    }

    /** A variable's dimensions, less the one that an ARRAY column takes. */
    private List<String> cellDimensions(ArraySpec column) throws IOException {
        List<Dimension> all = field(column).variable().dimensions();
        int rank = all.size() - (column.length() > 0 ? 1 : 0);
        if (column.length() > 0 && (rank < 0 || all.get(rank).length() != column.length())) {
            throw misfit(column, "its last dimension does not have the length " + column.length());
        }
        return all.subList(0, rank).stream().map(Dimension::name).toList();
    }

    private ArraySpec fit(ArraySpec column, List<String> dimensions) throws IOException {
        Field field = field(column);
        Variable variable = field.variable();
        List<String> own = cellDimensions(column);
        boolean repeats = table.isGrid() && !table.coordinates().contains(column);
        if (!dimensions.containsAll(own)
                || Set.copyOf(own).size() < own.size()
                || (own.size() < dimensions.size() && !repeats)) {
            throw misfit(column, "it has the dimensions " + own + ", not " + dimensions);
        }
        for (Dimension dimension : variable.dimensions().subList(0, own.size())) {
            if (lengths.computeIfAbsent(dimension.name(), name -> dimension.length())
                    != dimension.length()) {
                throw misfit(column, "others have another length for '" + dimension.name() + "'");
            }
        }
        Optional<String> unreadable = field.refusal(sink.path());
        if (unreadable.isPresent()) {
            throw misfit(column, unreadable.get());
        }
        List<Integer> axes = own.stream().map(dimensions::indexOf).toList();
        try {
            StoredCoding coding = metadata.coding(variable);
            StoredValues stored = new StoredValues(dataset, field);
            ValueEncoding values = stored.encoding(column, typeOf(column));
            if (sink.requested().fills().contains(column.name())
                    && !values.missing().contains(column.fill())) {
                throw new IOException(
                        "its fill values are " + values.missing() + ", not " + column.fill());
            }
            chunkings.put(column.name(), coding.chunking(axes, dimensions.size()));
            return new ArraySpec(
                    column.name(),
                    field.type().kind(),
                    field.type().width(),
                    column.length(),
                    values,
                    coding.coding(axes, stored.background()),
                    column.attributes());
        } catch (IOException e) {
            throw misfit(column, String.valueOf(e.getMessage()));
        }
    }

    /**
     * Checks the key of a dimension that has no coordinate variable. Such a key is the index
     * itself, so it must be an integer.
     */
    private ArraySpec index(ArraySpec key) throws IOException {
        if (!typeOf(key).is(LogicalTypeFamily.EXACT_NUMERIC)) {
            throw misfit(key, "the store has no such coordinate, so the key must count from 0");
        }
        return key;
    }

    private void requireAllThatGrows(String dimension) throws IOException {
        List<String> lacking =
                dataset.variables().stream()
                        .filter(variable -> !chunkings.containsKey(variable.name()))
                        .filter(
                                variable ->
                                        variable.dimensions().stream()
                                                .anyMatch(own -> own.name().equals(dimension)))
                        .map(Variable::name)
                        .toList();
        if (!lacking.isEmpty()) {
            throw misfit(
                    lacking + " must grow along '" + dimension + "' too, and each needs a column");
        }
    }

    private Field field(ArraySpec column) throws IOException {
        Field field = fields.get(column.name());
        if (field == null) {
            throw misfit("it holds " + fields.keySet() + ", but no '" + column.name() + "'");
        }
        return field;
    }

    private LogicalType typeOf(ArraySpec column) {
        return ColumnEncodings.valueType(
                sink.rowType().getTypeAt(sink.rowType().getFieldIndex(column.name())));
    }

    private IOException misfit(ArraySpec column, String reason) {
        return misfit("'" + column.name() + "': " + reason);
    }

    private IOException misfit(String difference) {
        return new IOException(
                sink.path()
                        + ": the table cannot add to this store: "
                        + difference
                        + ". INSERT OVERWRITE replaces it.");
    }
}
