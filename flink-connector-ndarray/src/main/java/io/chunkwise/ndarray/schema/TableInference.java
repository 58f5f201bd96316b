package io.chunkwise.ndarray.schema;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Crs;
import io.chunkwise.ndarray.cf.Fields;
import io.chunkwise.ndarray.cf.Ragged;
import io.chunkwise.ndarray.cf.TimeUnits;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.collection.Sampler;
import io.chunkwise.ndarray.model.Dataset;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Derives the tables that a path holds: one for each set of dimensions, over all its datasets. */
@Internal
public final class TableInference {

    private static final int SAMPLE_SIZE = 256;

    private final Storage storage;
    private final Location location;
    private final int entryCount;
    private final List<Sampler.Sample> samples;

    /** For each sample, the names of its grids' dimensions, the main grid's first. */
    private final List<List<List<String>>> grids = new ArrayList<>();

    /** A column's type as widened so far, and the dataset that gave that type. */
    private record InferredType(LogicalType type, Dataset dataset) {}

    /** Opens the dataset, or a sample of a collection's datasets. */
    public TableInference(Storage storage, Location location, String group) throws IOException {
        this.storage = storage;
        this.location = location;
        List<Entry> entries = location.list(storage);
        this.entryCount = entries.size();
        this.samples =
                new Sampler(
                                entries,
                                entry ->
                                        Optional.ofNullable(
                                                entry.open(
                                                        storage,
                                                        group,
                                                        List.of(),
                                                        /* growing= */ false)))
                        .next(SAMPLE_SIZE).stream()
                                .map(
                                        sample ->
                                                new Sampler.Sample(
                                                        sample.entry(),
                                                        RepeatedDimensions.rename(sample.dataset()),
                                                        sample.inContainer()))
                                .toList();
        if (samples.isEmpty()) {
            throw location.noDatasetsError();
        }
        for (Sampler.Sample sample : samples) {
            List<List<String>> ragged = Ragged.sampleDimensions(sample.dataset());
            Stream<List<String>> plain =
                    new SchemaInference(sample.dataset())
                            .tables().stream()
                                    .filter(
                                            grid ->
                                                    ragged.stream()
                                                            .noneMatch(
                                                                    sampleGrid ->
                                                                            !grid.isEmpty()
                                                                                    && sampleGrid
                                                                                            .containsAll(
                                                                                                    grid)));
            grids.add(Stream.concat(ragged.stream(), plain).toList());
        }
    }

    /** The dataset, or the first of the sample. */
    public Dataset first() {
        return samples.get(0).dataset();
    }

    public boolean isCollection() {
        return samples.get(0).entry().inCollection() || samples.get(0).inContainer();
    }

    /** How many files and stores were listed, including those that hold no dataset. */
    public int entryCount() {
        return entryCount;
    }

    /** The dimensions of each table. The main one, which most datasets put first, is first. */
    public List<List<String>> grids() {
        Map<Set<String>, Long> votes =
                grids.stream()
                        .flatMap(own -> own.stream().limit(1))
                        .collect(Collectors.groupingBy(Set::copyOf, Collectors.counting()));
        Map<Set<String>, List<String>> distinct = new LinkedHashMap<>();
        grids.forEach(own -> own.forEach(grid -> distinct.putIfAbsent(Set.copyOf(grid), grid)));
        return distinct.values().stream()
                .sorted(Comparator.comparing(grid -> -votes.getOrDefault(Set.copyOf(grid), 0L)))
                .toList();
    }

    /**
     * The columns of every dataset, widened, and then those that tell the datasets apart.
     *
     * @param requested the dimensions, or empty for the main grid
     * @param timePart which columns such as {@code time.month} to add
     */
    public RowType columns(List<String> requested, Predicate<String> timePart) throws IOException {
        requireOneCrs();
        List<String> wanted =
                requested.isEmpty() ? grids().stream().findFirst().orElse(List.of()) : requested;
        Map<String, InferredType> columns = new LinkedHashMap<>();
        for (int i = 0; i < samples.size(); i++) {
            List<String> grid = gridOf(i, wanted, requested.isEmpty());
            if (grid != null) {
                add(samples.get(i).dataset(), grid, timePart, columns);
            }
        }
        if (columns.isEmpty()) {
            // No dataset has such a grid. Inferring from the first dataset gives an error that
            // lists its dimensions.
            add(first(), wanted, timePart, columns);
        }
        List<String> labels = new ArrayList<>(location.captures());
        if (samples.stream().anyMatch(Sampler.Sample::inContainer)) {
            labels.add(MetadataColumns.DATASET_NAME);
        }
        if (samples.get(0).entry().inCollection()) {
            labels.add(MetadataColumns.FILE_PATH);
        }
        labels.forEach(
                label ->
                        columns.put(
                                label,
                                new InferredType(DataTypes.STRING().getLogicalType(), first())));
        return new RowType(
                false,
                columns.entrySet().stream()
                        .map(
                                column ->
                                        new RowType.RowField(
                                                column.getKey(), column.getValue().type()))
                        .toList());
    }

    /** The metadata keys of the datasets' attributes, and of those of these columns' variables. */
    public Set<String> attributeKeys(RowType columns) {
        Set<String> keys = new LinkedHashSet<>();
        samples.forEach(
                sample ->
                        keys.addAll(
                                MetadataColumns.attributeKeys(
                                        sample.dataset(), columns.getFieldNames())));
        columns.getFieldNames().forEach(keys::remove);
        return keys;
    }

    /**
     * The dimensions from which a sample's columns are inferred, or null if it has no columns to
     * add.
     */
    private @Nullable List<String> gridOf(int sample, List<String> wanted, boolean main) {
        List<List<String>> own = grids.get(sample);
        if (!own.isEmpty() && ColumnNames.hasDimensions(samples.get(sample).dataset(), wanted)) {
            return wanted;
        }
        // The sample lacks the wanted dimensions. Its main grid may be the same grid under other
        // names, unless some dataset has both sets of dimensions.
        List<String> other = own.isEmpty() || !main ? null : own.get(0);
        return other == null
                        || samples.stream()
                                .map(Sampler.Sample::dataset)
                                .anyMatch(
                                        dataset ->
                                                ColumnNames.hasDimensions(dataset, wanted)
                                                        && ColumnNames.hasDimensions(dataset, other)
                                                        && !wanted.containsAll(other))
                ? null
                : other;
    }

    @SuppressWarnings("ReferenceEquality") // Flattening returns its argument if nothing is ragged.
    private void add(
            Dataset dataset,
            List<String> grid,
            Predicate<String> timePart,
            Map<String, InferredType> columns)
            throws IOException {
        Dataset flat = Ragged.flatten(storage, dataset, grid);
        List<String> dimensions = flat == dataset ? grid : ColumnNames.dimensionsAmong(flat, grid);
        SchemaInference inference = new SchemaInference(flat);
        RowType own = inference.columns(dimensions);
        Stream.concat(
                        own.getFields().stream()
                                // A ragged array's sample dimension gets no column, since an
                                // observation's place in the file means nothing.
                                .filter(
                                        column ->
                                                flat == dataset
                                                        || flat.variable(column.getName())
                                                                .isPresent()
                                                        || Ragged.sampleDimensions(dataset).stream()
                                                                .noneMatch(
                                                                        sampleGrid ->
                                                                                sampleGrid.contains(
                                                                                        column
                                                                                                .getName()))),
                        inference.timeParts(own).getFields().stream()
                                .filter(part -> timePart.test(part.getName())))
                .forEach(
                        column ->
                                columns.merge(
                                        column.getName(),
                                        new InferredType(column.getType(), dataset),
                                        (one, other) -> widen(column.getName(), one, other)));
    }

    private static InferredType widen(String column, InferredType one, InferredType other) {
        requireOneDurationUnit(column, one.dataset(), other.dataset());
        if (one.type().equals(other.type())) {
            return one;
        }
        if (one.type().is(LogicalTypeFamily.NUMERIC)
                && other.type().is(LogicalTypeFamily.NUMERIC)) {
            return one.type().is(LogicalTypeRoot.DOUBLE) || other.type().is(LogicalTypeRoot.BIGINT)
                    ? one
                    : other;
        }
        // Times in a model calendar are strings, which can show real times as well.
        for (InferredType text : List.of(one, other)) {
            if (text.type().is(LogicalTypeRoot.VARCHAR)
                    && isTime(column, one)
                    && isTime(column, other)) {
                return text;
            }
        }
        throw new ValidationException(
                String.format(
                        "The column '%s' is %s in %s, but %s in %s.",
                        column,
                        one.type().asSummaryString(),
                        describe(one.dataset()),
                        other.type().asSummaryString(),
                        describe(other.dataset())));
    }

    /** xarray chooses a duration's unit anew for each file that it writes. */
    private static void requireOneDurationUnit(String column, Dataset one, Dataset other) {
        List<String> units =
                Stream.of(one, other)
                        .flatMap(dataset -> dataset.variable(column).stream())
                        .flatMap(variable -> TimeUnits.durationUnit(variable.attributes()).stream())
                        .distinct()
                        .toList();
        if (units.size() > 1) {
            throw new ValidationException(
                    String.format(
                            "The column '%s' counts %s in %s, but %s in %s. To read them together, declare the table with the metadata column 'attr.%s.units'.",
                            column,
                            units.get(0),
                            describe(one),
                            units.get(1),
                            describe(other),
                            column));
        }
    }

    private static boolean isTime(String column, InferredType typed) {
        Origin origin = new ColumnNames(typed.dataset(), Fields.of(typed.dataset())).find(column);
        return origin != null && origin.kind() == ValueKind.TIME;
    }

    private void requireOneCrs() {
        record DatasetCrs(Dataset dataset, Crs crs) {}
        List<DatasetCrs> located =
                samples.stream()
                        .map(sample -> new DatasetCrs(sample.dataset(), Crs.of(sample.dataset())))
                        .filter(sample -> sample.crs().isStated())
                        .toList();
        for (DatasetCrs other : located) {
            DatasetCrs first = located.get(0);
            if (other.crs().clashesWith(first.crs())) {
                throw new ValidationException(
                        String.format(
                                "The CRS is %s in %s, but %s in %s. To read them together all the same, declare the table.",
                                first.crs(),
                                describe(first.dataset()),
                                other.crs(),
                                describe(other.dataset())));
            }
        }
    }

    private static String describe(Dataset dataset) {
        return dataset.path() + (dataset.name().isEmpty() ? "" : " (" + dataset.name() + ")");
    }
}
