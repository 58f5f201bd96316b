package io.chunkwise.ndarray.cf;

import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Applies the conventions by which a dataset's variables refer to each other. */
@Internal
public final class Fields {

    private Fields() {}

    /** A field for each variable, in the dataset's order. */
    public static List<Field> of(Dataset dataset) {
        Set<String> coordinates = new HashSet<>(dataset.attributes().coordinates());
        Map<String, Variable> boundedBy = new HashMap<>();
        Set<String> realDimensions = new HashSet<>();
        for (Variable variable : dataset.variables()) {
            coordinates.addAll(variable.attributes().coordinates());
            boundedBy.put(variable.attributes().text("bounds"), variable);
            boundedBy.put(variable.attributes().text("climatology"), variable);
            realDimensions.add(variable.name());
            List<Dimension> dimensions = variable.dimensions();
            dimensions
                    .subList(0, dimensions.size() - (isCharArray(variable) ? 1 : 0))
                    .forEach(dimension -> realDimensions.add(dimension.name()));
        }
        List<Field> fields = new ArrayList<>();
        for (Variable variable : dataset.variables()) {
            List<Dimension> dimensions = variable.dimensions();
            if (isCharArray(variable)
                    && !realDimensions.contains(dimensions.get(dimensions.size() - 1).name())) {
                dimensions = dimensions.subList(0, dimensions.size() - 1);
            }
            Variable bounded = boundedBy.get(variable.name());
            Field.Role role = bounded != null ? Field.Role.BOUNDS : Field.Role.DATA;
            if (dimensions.size() == 1 && dimensions.get(0).name().equals(variable.name())) {
                role = Field.Role.DIMENSION_COORDINATE;
            } else if (bounded == null && coordinates.contains(variable.name())) {
                role = Field.Role.COORDINATE;
            }
            fields.add(new Field(variable, role, dimensions, unitsOf(variable, bounded)));
        }
        return fields;
    }

    /**
     * The variable's attributes. A bounds variable that states no units or calendar takes them from
     * the coordinate that it bounds.
     */
    private static Attributes unitsOf(Variable variable, @Nullable Variable bounded) {
        Attributes units = variable.attributes();
        for (String name : List.of("units", "calendar")) {
            if (bounded != null && units.text(name).isEmpty()) {
                units = units.with(name, bounded.attributes().text(name));
            }
        }
        return units;
    }

    private static boolean isCharArray(Variable variable) {
        return variable.type().equals(new ElementType(ElementType.Kind.CHARS, 1))
                && !variable.dimensions().isEmpty();
    }
}
