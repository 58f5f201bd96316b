package io.chunkwise.ndarray.schema;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Fields;
import io.chunkwise.ndarray.cf.LongitudeRange;
import io.chunkwise.ndarray.cf.Longitudes;
import io.chunkwise.ndarray.cf.Ragged;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A table's definition, which binds to one dataset after another.
 *
 * @param group the group inside a store; empty for the root
 * @param declared all of the table's physical columns, which fix the grid
 * @param dimensions the grid's dimensions, or empty for those that the columns have
 * @param growing whether datasets are read while they are appended to
 * @param longitudes the convention in which columns give longitudes
 */
@Internal
public record TableBinding(
        String group,
        RowType declared,
        List<String> dimensions,
        boolean growing,
        LongitudeRange longitudes,
        StepTypes stepTypes)
        implements Serializable {

    public TableBinding(
            String group,
            RowType declared,
            List<String> dimensions,
            boolean growing,
            LongitudeRange longitudes) {
        this(group, declared, dimensions, growing, longitudes, new StepTypes());
    }

    /** With longitudes as they are stored. */
    public TableBinding(String group, RowType declared, List<String> dimensions, boolean growing) {
        this(group, declared, dimensions, growing, LongitudeRange.STORED);
    }

    /**
     * Reads an entry's metadata. Returns null for a stray file, which is one that holds no dataset.
     */
    public @Nullable Store open(Storage storage, Entry entry) throws IOException {
        return entry.open(storage, group, declared.getFieldNames(), growing);
    }

    /**
     * Binds the columns to a dataset. Returns null if the dataset is part of a collection and has
     * no rows for this table, because it has none of the table's columns.
     *
     * @param inContainer whether the entry is a store of many datasets
     */
    @SuppressWarnings("ReferenceEquality") // Flattening returns its argument if nothing is ragged.
    public @Nullable Grid bind(Storage storage, Entry entry, Dataset dataset, boolean inContainer)
            throws IOException {
        List<String> names =
                Stream.concat(declared.getFieldNames().stream(), dimensions.stream()).toList();
        if (longitudes != LongitudeRange.STORED
                && !entry.inCollection()
                && !inContainer
                && Fields.of(dataset).stream()
                        .noneMatch(field -> Longitudes.isLongitude(field, dataset))) {
            throw new ValidationException(
                    dataset.path()
                            + ": the option 'longitude-range' is set, but no variable is a longitude.");
        }
        Dataset whole =
                Longitudes.inRange(
                        storage,
                        RepeatedDimensions.rename(growing ? withCommonLengths(dataset) : dataset),
                        longitudes);
        Dataset flat = Ragged.flatten(storage, whole, names);
        List<String> requested =
                flat == whole ? dimensions : ColumnNames.dimensionsAmong(flat, dimensions);
        Map<String, String> labels = pathLabels(entry);
        labels.put(MetadataColumns.DATASET_NAME, dataset.name());
        if (!entry.inCollection() && !inContainer) {
            return Grid.bind(flat, declared, requested, labels, /* lenient= */ false);
        }
        boolean fits = ColumnNames.hasDimensions(flat, requested);
        Grid grid =
                Grid.bind(
                        flat, declared, fits ? requested : List.of(), labels, /* lenient= */ true);
        List<Origin> own =
                grid.columns().stream()
                        .map(Column::origin)
                        .filter(origin -> !(origin instanceof Origin.Constant))
                        .toList();
        boolean lacksSome = grid.columns().stream().anyMatch(column -> column.origin().isAbsent());
        if (!fits
                && own.stream()
                        .anyMatch(
                                origin ->
                                        !origin.isCoordinate()
                                                && grid.dimensions().size() >= requested.size())) {
            // The dataset has the table's variables, but on other dimensions. Binding with the
            // requested dimensions throws an error that names the missing one.
            return Grid.bind(flat, declared, requested, labels, /* lenient= */ true);
        }
        if (!fits || (own.isEmpty() && lacksSome)) {
            return null;
        }
        stepTypes.require(grid);
        return grid;
    }

    /** A grid of just the columns that the entry's path gives, for which nothing is opened. */
    public Grid bindPath(Entry entry) {
        Dataset unopened = new Dataset(entry.path(), "", Attributes.NONE, List.of(), List.of());
        Map<String, String> labels = pathLabels(entry);
        List<Column> columns =
                new ArrayList<>(List.of(MetadataColumns.bind(MetadataColumns.FILE_PATH, unopened)));
        for (RowType.RowField field : declared.getFields()) {
            String label = labels.get(field.getName());
            if (label != null) {
                columns.add(
                        new Column(
                                field.getName(),
                                field.getType(),
                                Origin.Constant.label(label, field.getType())));
            }
        }
        return new Grid(unopened, List.of(), columns);
    }

    private static Map<String, String> pathLabels(Entry entry) {
        Map<String, String> labels = new HashMap<>(entry.captures());
        labels.put(MetadataColumns.FILE_PATH, Storage.display(entry.path()));
        return labels;
    }

    /**
     * Cuts each dimension to the shortest length that a declared variable has. A writer extends one
     * variable after another, so only those steps are complete.
     */
    private Dataset withCommonLengths(Dataset dataset) {
        ColumnNames names = new ColumnNames(dataset, Fields.of(dataset));
        Map<String, Long> shortest = new HashMap<>();
        for (String column : declared.getFieldNames()) {
            if (names.find(column) instanceof Origin.Stored stored) {
                stored.dimensions()
                        .forEach(
                                dimension ->
                                        shortest.merge(
                                                dimension.name(), dimension.length(), Math::min));
            }
        }
        List<Variable> variables = new ArrayList<>();
        for (Variable variable : dataset.variables()) {
            List<Dimension> cut =
                    variable.dimensions().stream()
                            .map(
                                    own ->
                                            new Dimension(
                                                    own.name(),
                                                    Math.min(
                                                            own.length(),
                                                            shortest.getOrDefault(
                                                                    own.name(), Long.MAX_VALUE))))
                            .toList();
            variables.add(variable.withDimensions(cut));
        }
        return dataset.withVariables(variables);
    }
}
