package io.chunkwise.cli.dataset;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Crs;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.collection.Openers;
import io.chunkwise.ndarray.collection.Pins;
import io.chunkwise.ndarray.crs.GridMapping;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.ndarray.rechunk.CellSource;
import io.chunkwise.ndarray.rechunk.Patch;
import io.chunkwise.ndarray.schema.TableBinding;
import io.chunkwise.ndarray.source.split.ChangeGuard;

import org.apache.flink.core.fs.Path;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Opens a dataset, or a collection as one dataset. If a file changes while it is read, either a
 * read fails or {@link Storage#confirmReads} does.
 */
public final class DatasetReader {

    private final Storage storage;
    private final Location location;
    private final Request request;

    /**
     * What the user asked for.
     *
     * @param variables the variables to keep, with their coordinates, bounds and grid mappings;
     *     empty for all
     * @param along a dimension along which a collection's files follow each other
     * @param edit changes each file's attributes
     * @param excludedPath a path to leave out of a collection, such as the output's
     */
    public record Request(
            List<String> variables,
            @Nullable String along,
            UnaryOperator<OutputDataset> edit,
            @Nullable Path excludedPath) {

        public static final Request EVERYTHING =
                new Request(List.of(), null, dataset -> dataset, null);
    }

    /**
     * One group of the source, opened as a dataset.
     *
     * @param groups the names of the groups directly below the dataset that hold further variables
     * @param skipReasons for each variable that is not copied, such as one of HDF5's compound type,
     *     why it cannot be read
     */
    public record GroupContents(
            OutputDataset dataset, List<String> groups, List<String> skipReasons) {}

    private record SourceDataset(Entry entry, Dataset dataset, Storage storage) {

        String label() {
            return (Storage.display(dataset.path()) + " " + dataset.name()).strip();
        }
    }

    public DatasetReader(Storage storage, Location location, Request request) {
        this.storage = storage;
        this.location = location;
        this.request = request;
    }

    public GroupContents open(String group) throws IOException {
        List<Entry> entries =
                location.list(storage).stream()
                        .filter(
                                entry ->
                                        !entry.inCollection()
                                                || !entry.path().equals(request.excludedPath()))
                        .toList();
        List<SourceDataset> sources =
                Openers.map(entries, entry -> datasets(entry, group)).stream()
                        .flatMap(List::stream)
                        .toList();
        if (sources.isEmpty()) {
            throw location.noDatasetsError();
        }
        requireOneCrs(sources);
        for (String name : request.variables()) {
            if (sources.stream().allMatch(one -> one.dataset().variable(name).isEmpty())) {
                throw new IOException(
                        Storage.display(location.path())
                                + ": there is no variable '"
                                + name
                                + "'. The variables are "
                                + sources.get(0).dataset().variables().stream()
                                        .map(Variable::name)
                                        .toList()
                                + ".");
            }
        }
        List<CollectionMember> members = Openers.map(sources, this::member);
        return new GroupContents(
                members.size() == 1 ? members.get(0).dataset() : join(members),
                sources.get(0).dataset().groupsAreViews()
                        ? List.of()
                        : sources.get(0).dataset().groups(),
                request.variables().isEmpty()
                        ? sources.stream()
                                .flatMap(one -> reasonsForSkipping(one.dataset()))
                                .distinct()
                                .toList()
                        : List.of());
    }

    private List<SourceDataset> datasets(Entry listed, String group) throws IOException {
        List<SourceDataset> datasets = new ArrayList<>();
        Entry entry = Pins.pin(storage, listed, group);
        Storage guarded =
                ChangeGuard.guardedStorage(
                        storage,
                        new TableBinding(group, new RowType(List.of()), List.of(), false),
                        entry);
        Store store = entry.open(guarded, group, List.of(), false);
        for (int member = 0; store != null && member < store.size(); member++) {
            Optional.ofNullable(store.open(member))
                    .ifPresent(dataset -> datasets.add(new SourceDataset(entry, dataset, guarded)));
        }
        return datasets;
    }

    private CollectionMember member(SourceDataset source) throws IOException {
        Dataset dataset = source.dataset();
        return new CollectionMember(
                source.label(),
                dataset.name().isEmpty() ? dataset.path().getName() : dataset.name(),
                source.entry().captures(),
                request.edit()
                        .apply(
                                StoredVariables.of(
                                        source.storage(), dataset, variableFilter(dataset))));
    }

    /** The chosen variables, and their coordinates, bounds and grid mappings. */
    private Predicate<String> variableFilter(Dataset dataset) {
        if (request.variables().isEmpty()) {
            return Predicate.not(skippedVariables(dataset)::contains);
        }
        Set<String> wanted = new HashSet<>();
        for (Deque<String> open = new ArrayDeque<>(request.variables()); !open.isEmpty(); ) {
            Variable variable = dataset.variable(open.remove()).orElse(null);
            if (variable != null && wanted.add(variable.name())) {
                Attributes attributes = variable.attributes();
                variable.dimensions().forEach(dimension -> open.add(dimension.name()));
                open.addAll(attributes.coordinates());
                dataset.variables().stream()
                        .filter(other -> GridMapping.isAxis(other.attributes()))
                        .filter(axis -> variable.dimensions().containsAll(axis.dimensions()))
                        .forEach(axis -> open.add(axis.name()));
                Collections.addAll(
                        open,
                        attributes.text("bounds"),
                        attributes.text("climatology"),
                        GridMapping.nameIn(attributes));
            }
        }
        return wanted::contains;
    }

    /**
     * The variables that are left out because they hold neither numbers nor strings. Such a
     * variable with more dimensions than any readable variable is not listed, and so fails the
     * conversion: a copy without it would be of no use.
     */
    private static List<String> skippedVariables(Dataset dataset) {
        List<Variable> variables = dataset.variables();
        int mostReadable =
                variables.stream()
                        .filter(variable -> !variable.type().equals(ElementType.OPAQUE))
                        .mapToInt(variable -> variable.dimensions().size())
                        .max()
                        .orElse(-1);
        return variables.stream()
                .filter(
                        variable ->
                                variable.type().equals(ElementType.OPAQUE)
                                        && variable.dimensions().size() <= mostReadable)
                .map(Variable::name)
                .toList();
    }

    private static Stream<String> reasonsForSkipping(Dataset dataset) {
        return skippedVariables(dataset).stream()
                .flatMap(name -> dataset.variable(name).stream())
                .filter(variable -> !variable.isAmbiguousName())
                .map(
                        variable ->
                                variable.chunks()
                                        .refusal()
                                        .orElse("'" + variable.name() + "' cannot be read"));
    }

    private OutputDataset join(List<CollectionMember> members) throws IOException {
        Arrangement arrangement = new Arrangement(members, request.along());
        List<String> names =
                members.stream()
                        .flatMap(member -> member.dataset().variables().stream())
                        .map(OutputVariable::name)
                        .distinct()
                        .toList();
        List<OutputVariable> variables = new ArrayList<>();
        for (JoinedAxis axis : arrangement.axes()) {
            if (axis.isNew() && !names.contains(axis.name())) {
                String[] labels =
                        IntStream.range(0, (int) axis.dimension().length())
                                .mapToObj(axis.labels())
                                .toArray(String[]::new);
                variables.add(
                        new OutputVariable(
                                axis.name(),
                                List.of(axis.dimension()),
                                ElementType.TEXT,
                                Attributes.NONE,
                                new Labels(labels)));
            }
        }
        variables.addAll(
                Openers.map(names, name -> new JoinedVariable(name, members, arrangement).join()));
        return new OutputDataset(members.get(0).dataset().attributes(), variables);
    }

    private static void requireOneCrs(List<SourceDataset> sources) throws IOException {
        List<SourceDataset> located =
                sources.stream().filter(one -> Crs.of(one.dataset()).isStated()).toList();
        for (SourceDataset other : located) {
            Crs first = Crs.of(located.get(0).dataset());
            if (Crs.of(other.dataset()).clashesWith(first)) {
                throw new IOException(
                        "The CRS is %s in %s, but %s in %s."
                                .formatted(
                                        first,
                                        located.get(0).label(),
                                        Crs.of(other.dataset()),
                                        other.label()));
            }
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Labels(String[] texts) implements CellSource {

        @Override
        public long decodedLength(int axis, long start, long end) {
            return end - start;
        }

        @Override
        public void read(Box box, Patch.Consumer consumer) throws IOException {
            int start = (int) box.axis(0).first();
            consumer.accept(
                    new Patch(
                            new long[] {start},
                            new int[] {(int) box.axis(0).end() - start},
                            List.of(Cells.of(texts, new int[] {1}).from(new int[] {start}))));
        }
    }
}
