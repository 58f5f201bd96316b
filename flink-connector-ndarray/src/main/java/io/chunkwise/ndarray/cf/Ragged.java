package io.chunkwise.ndarray.cf;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * CF's ragged arrays, seen as plain variables with one cell for each observation. The variables of
 * a profile or a station become coordinates, so a filter on them rules out observations unread.
 */
@Internal
public final class Ragged {

    private final Dataset dataset;
    private final List<Field> fields;
    private final Map<Dimension, Nesting> nestings;

    private Ragged(Dataset dataset) {
        this.dataset = dataset;
        this.fields = Fields.of(dataset);
        this.nestings = Nesting.allIn(dataset, fields);
    }

    /**
     * The sets of sample dimensions that can share rows, largest first; empty if nothing is ragged.
     * Contiguous sample dimensions of one instance dimension form a set, and any other is alone.
     */
    public static List<List<String>> sampleDimensions(Dataset dataset) {
        if (!Nesting.anyIn(dataset)) {
            return List.of();
        }
        Ragged ragged = new Ragged(dataset);
        List<Nesting> left = ragged.innermost(List.copyOf(ragged.nestings.values()));
        left.sort(Comparator.comparingLong(nesting -> -nesting.sample().length()));
        List<List<String>> sets = new ArrayList<>();
        while (!left.isEmpty()) {
            List<Nesting> set = linedUpWithFirst(left);
            sets.add(set.stream().map(nesting -> nesting.sample().name()).toList());
            left.removeAll(set);
        }
        return sets;
    }

    /**
     * Flattens the dataset to one row for each observation of the named variables and dimensions.
     * The rows are a dimension that has the name of the first sample dimension among them. If no
     * name leads to a sample dimension, the dataset is returned unchanged.
     */
    public static Dataset flatten(Storage storage, Dataset dataset, List<String> names)
            throws IOException {
        return Nesting.anyIn(dataset) ? new Ragged(dataset).flatten(storage, names) : dataset;
    }

    private Dataset flatten(Storage storage, List<String> names) throws IOException {
        List<Nesting> named =
                innermost(
                        names.stream()
                                .flatMap(name -> dimensionsOf(name).stream())
                                .distinct()
                                .map(nestings::get)
                                .filter(Objects::nonNull)
                                .toList());
        if (named.isEmpty()) {
            return dataset;
        }
        List<Nesting> samples = linedUpWithFirst(named);
        List<Nesting> outer = outerNestings(samples.get(0));
        List<Nesting> used = Stream.concat(samples.stream(), outer.stream()).toList();
        RaggedIndexes indexes = new RaggedIndexes(storage, dataset.path(), samples, outer);
        Dimension rows = new Dimension(samples.get(0).sample().name(), indexes.rows());
        Set<Dimension> instances =
                used.stream()
                        .map(Nesting::instance)
                        .collect(Collectors.toCollection(LinkedHashSet::new));
        Set<Dimension> ragged = new HashSet<>(instances);
        samples.forEach(nesting -> ragged.add(nesting.sample()));

        List<Variable> variables = new ArrayList<>();
        List<Object> coordinates = new ArrayList<>(dataset.attributes().list("coordinates"));
        for (Field field : fields) {
            boolean isLink =
                    nestings.values().stream().anyMatch(nesting -> nesting.link().equals(field));
            if (isLink && names.stream().noneMatch(field.name()::equalsIgnoreCase)) {
                continue;
            }
            List<Dimension> raggedDimensions =
                    field.dimensions().stream().filter(ragged::contains).toList();
            if (raggedDimensions.size() != 1) {
                variables.add(field.variable());
                continue;
            }
            RaggedIndexes.Mapping mapping = indexes.mappingTo(raggedDimensions.get(0));
            int axis = field.dimensions().indexOf(raggedDimensions.get(0));
            variables.add(
                    mapping == null
                            ? renamed(field.variable(), axis, rows)
                            : GatheredChunks.variable(
                                    storage, dataset.path(), field, axis, rows, mapping));
            if (field.isCoordinate()
                    || (instances.contains(raggedDimensions.get(0))
                            && field.dimensions().size() == 1)) {
                coordinates.add(field.name());
            }
        }
        for (Dimension instance : instances) {
            if (dataset.variable(instance.name()).isEmpty()) {
                variables.add(
                        InstanceNumbers.variable(
                                dataset.path(),
                                instance.name(),
                                rows,
                                requireNonNull(indexes.mappingTo(instance))));
                coordinates.add(instance.name());
            }
        }
        return dataset.withAttributes(dataset.attributes().with("coordinates", coordinates))
                .withVariables(variables);
    }

    /**
     * The dimensions of what a column of this name would bind to: a variable, a dimension or a part
     * of a time.
     */
    private List<Dimension> dimensionsOf(String name) {
        Map<String, List<Dimension>> known = new LinkedHashMap<>();
        fields.forEach(field -> known.put(field.name(), field.dimensions()));
        dataset.dimensions()
                .forEach(dimension -> known.putIfAbsent(dimension.name(), List.of(dimension)));
        for (String candidate : List.of(name, name.replaceFirst("\\.[^.]*$", ""))) {
            String match =
                    known.containsKey(candidate)
                            ? candidate
                            : known.keySet().stream()
                                    .filter(candidate::equalsIgnoreCase)
                                    .findFirst()
                                    .orElse(null);
            if (match != null) {
                return known.getOrDefault(match, List.of());
            }
        }
        return List.of();
    }

    /** The candidates that are not an outer nesting of another candidate. */
    private List<Nesting> innermost(List<Nesting> candidates) {
        List<Nesting> innermost = new ArrayList<>(candidates);
        candidates.forEach(nesting -> innermost.removeAll(outerNestings(nesting)));
        return innermost;
    }

    /**
     * The nestings that enclose this one, from the inside out, such as profiles within stations.
     * The list stops short of a cycle.
     */
    private List<Nesting> outerNestings(Nesting nesting) {
        List<Nesting> outer = new ArrayList<>();
        Set<Dimension> seen = new HashSet<>(Set.of(nesting.sample(), nesting.instance()));
        for (Nesting next = nestings.get(nesting.instance());
                next != null && seen.add(next.instance());
                next = nestings.get(next.instance())) {
            outer.add(next);
        }
        return outer;
    }

    private static List<Nesting> linedUpWithFirst(List<Nesting> candidates) {
        Nesting first = candidates.get(0);
        return first.contiguous()
                ? candidates.stream()
                        .filter(
                                other ->
                                        other.contiguous()
                                                && other.instance().equals(first.instance()))
                        .toList()
                : List.of(first);
    }

    private static Variable renamed(Variable variable, int axis, Dimension rows) {
        List<Dimension> dimensions = new ArrayList<>(variable.dimensions());
        dimensions.set(axis, rows);
        return new Variable(
                variable.name(),
                dimensions,
                variable.type(),
                variable.attributes(),
                variable.missingValues(),
                variable.chunks());
    }
}
