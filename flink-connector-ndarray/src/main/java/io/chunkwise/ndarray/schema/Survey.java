package io.chunkwise.ndarray.schema;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Fields;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.collection.MainVariables;
import io.chunkwise.ndarray.collection.Sampler;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;

/**
 * What a table's path holds, as far as planning needs to know. {@link #take} checks the declared
 * columns against the dataset, or against a sample of a collection's datasets.
 *
 * @param grids the table bound to each sampled dataset; empty if a watched path has no data yet
 * @param single whether the path names exactly one dataset
 */
@Internal
public record Survey(List<Entry> entries, List<Grid> grids, boolean single) {

    private static final int SAMPLE_SIZE = 16;

    public static Survey take(Storage storage, Location location, TableBinding table)
            throws IOException {
        List<Entry> entries;
        try {
            entries = location.list(storage);
        } catch (FileNotFoundException e) {
            if (table.growing()) {
                return new Survey(List.of(), List.of(), /* single= */ false);
            }
            throw e;
        }
        // Failures are only collected here. A filter may rule out the damaged file, and a watched
        // file may still be being written.
        Queue<IOException> failures = new ConcurrentLinkedQueue<>();
        Sampler sampler =
                new Sampler(
                        entries,
                        entry -> {
                            try {
                                return Optional.ofNullable(table.open(storage, entry));
                            } catch (IOException e) {
                                failures.add(e);
                                return Optional.empty();
                            }
                        });
        List<Sampler.Sample> samples = sampler.next(SAMPLE_SIZE);
        Set<String> unseen = new LinkedHashSet<>(table.declared().getFieldNames());
        List<Grid> grids = new ArrayList<>();
        for (List<Sampler.Sample> more = samples;
                !more.isEmpty();
                more =
                        unseen.isEmpty() || table.growing()
                                ? List.of()
                                : sampler.next(SAMPLE_SIZE)) {
            for (Sampler.Sample sample : more) {
                Grid grid =
                        table.bind(storage, sample.entry(), sample.dataset(), sample.inContainer());
                if (grid != null && (strikeOff(grid, unseen) || grids.size() < SAMPLE_SIZE)) {
                    grids.add(grid);
                }
            }
        }
        if (!table.growing() && !unseen.isEmpty()) {
            if (!failures.isEmpty() || samples.isEmpty()) {
                throw failures.isEmpty() ? location.noDatasetsError() : failures.element();
            }
            throw unknownColumn(location, unseen.iterator().next(), samples.get(0).dataset());
        }
        if (location.pattern().isEmpty()) {
            requireVariablesToMeet(location, grids);
        }
        boolean single =
                samples.size() == 1
                        && !samples.get(0).entry().inCollection()
                        && !samples.get(0).inContainer();
        return new Survey(entries, grids, single);
    }

    /**
     * Whether a column holds times or their dates. While a watched path is empty there is no
     * variable to look at, so CF's usual name {@code time} decides.
     */
    public boolean isTime(String column) {
        return grids.isEmpty()
                ? column.equalsIgnoreCase("time") || column.equalsIgnoreCase("time.date")
                : grids.stream()
                        .map(grid -> grid.find(column))
                        .anyMatch(
                                found -> found != null && found.origin().kind() == ValueKind.TIME);
    }

    private static boolean strikeOff(Grid grid, Set<String> unseen) {
        return unseen.removeAll(
                grid.columns().stream()
                        .filter(column -> !column.origin().isAbsent())
                        .map(Column::name)
                        .collect(Collectors.toSet()));
    }

    private static ValidationException unknownColumn(
            Location location, String column, Dataset example) {
        return new ValidationException(
                String.format(
                        "%s: no dataset has a column '%s'. The variables of %s are %s. If files are named after their variables, set 'path.pattern'.",
                        location.path(),
                        column,
                        example.path(),
                        example.variables().stream().map(Variable::name).toList()));
    }

    /** Refuses variables that are kept in separate files, so that no row would ever hold both. */
    private static void requireVariablesToMeet(Location location, List<Grid> grids) {
        List<Set<String>> families = new ArrayList<>();
        Map<String, Path> declared = new LinkedHashMap<>();
        for (Grid grid : grids) {
            Set<String> family = new HashSet<>(MainVariables.of(Fields.of(grid.dataset())));
            for (Column column : grid.columns()) {
                if (column.origin() instanceof Origin.Stored stored
                        && family.contains(stored.field().name())) {
                    declared.putIfAbsent(stored.field().name(), grid.dataset().path());
                }
            }
            List<Set<String>> related =
                    families.stream()
                            .filter(other -> !Collections.disjoint(other, family))
                            .toList();
            families.removeAll(related);
            related.forEach(family::addAll);
            families.add(family);
        }
        List<String> apart =
                families.stream()
                        .flatMap(
                                family ->
                                        declared.keySet().stream()
                                                .filter(family::contains)
                                                .limit(1))
                        .toList();
        boolean members = grids.stream().anyMatch(grid -> !grid.dataset().name().isEmpty());
        if (apart.size() > 1 && !members) {
            throw new ValidationException(
                    String.format(
                            "%s: '%s' (in %s) and '%s' (in %s) are kept in separate files, so no row would hold both. Join the files with the option 'path.pattern', such as '{variable}_{period}.nc', or declare a table for each variable.",
                            location.path(),
                            apart.get(0),
                            declared.get(apart.get(0)),
                            apart.get(1),
                            declared.get(apart.get(1))));
        }
    }
}
