package io.chunkwise.ndarray.model;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Gives a group the coordinates that CF looks for in the groups above it: the variables that are
 * named as its dimensions, and those that its {@code coordinates} attributes name.
 */
@Internal
public final class InheritedCoordinates {

    private InheritedCoordinates() {}

    /** The groups above one group. */
    @FunctionalInterface
    public interface Ancestors {
        /** The variable of this name in the nearest group that has one, or null. */
        @Nullable Variable find(String name) throws IOException;
    }

    /** The group's own variables, and then those that it inherits. */
    public static List<Variable> addTo(List<Variable> own, Ancestors ancestors) throws IOException {
        Set<Dimension> dimensions = new LinkedHashSet<>();
        Set<String> coordinateNames = new LinkedHashSet<>();
        Set<String> seenNames = new HashSet<>();
        for (Variable variable : own) {
            seenNames.add(variable.name());
            dimensions.addAll(variable.dimensions());
            coordinateNames.addAll(variable.attributes().coordinates());
        }
        List<Variable> all = new ArrayList<>(own);
        for (Dimension dimension : dimensions) {
            Variable found =
                    seenNames.add(dimension.name()) ? ancestors.find(dimension.name()) : null;
            if (found != null && cellDimensions(found).equals(List.of(dimension))) {
                all.add(found);
            }
        }
        for (String name : coordinateNames) {
            Variable found = seenNames.add(name) ? ancestors.find(name) : null;
            if (found != null && dimensions.containsAll(cellDimensions(found))) {
                all.add(found);
            }
        }
        return all;
    }

    /** The variable's dimensions, less one that is only the length of its strings. */
    private static List<Dimension> cellDimensions(Variable variable) {
        List<Dimension> all = variable.dimensions();
        boolean strings =
                variable.type().kind() == ElementType.Kind.CHARS
                        && variable.type().width() == 1
                        && all.size() > 1;
        return strings ? all.subList(0, all.size() - 1) : all;
    }
}
