package io.chunkwise.ndarray.schema;

import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Variable;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Tells apart the uses of a dimension that a variable has more than once. A covariance {@code
 * cov(level, level)} becomes {@code cov(level, level_2)}, and {@code level_2} has the values of
 * {@code level}.
 */
final class RepeatedDimensions {

    private RepeatedDimensions() {}

    /** Renames the repeated dimensions. Returns the dataset itself if no variable repeats one. */
    static Dataset rename(Dataset dataset) {
        if (dataset.variables().stream().noneMatch(RepeatedDimensions::repeats)) {
            return dataset;
        }
        List<Variable> variables = new ArrayList<>();
        Map<Dimension, Dimension> originals = new LinkedHashMap<>();
        for (Variable variable : dataset.variables()) {
            List<Dimension> dimensions = new ArrayList<>();
            for (Dimension dimension : variable.dimensions()) {
                int earlier =
                        Collections.frequency(
                                variable.dimensions().subList(0, dimensions.size()), dimension);
                Dimension unique = earlier == 0 ? dimension : copy(dimension, earlier + 1, dataset);
                if (earlier > 0) {
                    originals.put(unique, dimension);
                }
                dimensions.add(unique);
            }
            variables.add(variable.withDimensions(dimensions));
        }
        originals.forEach(
                (copy, original) ->
                        dataset.variable(original.name())
                                .filter(
                                        axis ->
                                                axis.dimensions().indexOf(original) == 0
                                                        && !repeats(axis))
                                .ifPresent(axis -> variables.add(coordinateOf(copy, axis))));
        return dataset.withVariables(variables);
    }

    /**
     * Whether the dimensions include a renamed repeat, such as {@code level_2} beside {@code
     * level}.
     */
    static boolean includeRepeat(List<Dimension> dimensions) {
        return dimensions.stream()
                .anyMatch(
                        dimension ->
                                dimensions.contains(
                                        new Dimension(
                                                dimension.name() + "_2", dimension.length())));
    }

    private static boolean repeats(Variable variable) {
        List<Dimension> dimensions = variable.dimensions();
        return dimensions.size() > 1 && Set.copyOf(dimensions).size() < dimensions.size();
    }

    /** Underscores are added while the dataset has the name for something else. */
    private static Dimension copy(Dimension dimension, int use, Dataset dataset) {
        String name = dimension.name() + "_" + use;
        while (dataset.variable(name).isPresent()
                || ColumnNames.hasDimensions(dataset, List.of(name))) {
            name += "_";
        }
        return new Dimension(name, dimension.length());
    }

    private static Variable coordinateOf(Dimension copy, Variable axis) {
        List<Dimension> dimensions = new ArrayList<>(axis.dimensions());
        dimensions.set(0, copy);
        return axis.withName(copy.name()).withDimensions(dimensions);
    }
}
