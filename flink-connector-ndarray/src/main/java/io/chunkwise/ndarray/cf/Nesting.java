package io.chunkwise.ndarray.cf;

import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Variable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * How the elements of one dimension belong to those of another, in a ragged array. In CF's terms,
 * each element of the sample dimension, such as an observation, belongs to one element of the
 * instance dimension, such as a station.
 *
 * @param link the count variable on the instance dimension if the array is contiguous, else the
 *     index variable on the sample dimension
 */
record Nesting(Dimension sample, Dimension instance, Field link, boolean contiguous) {

    private static final String COUNTS = "sample_dimension";
    private static final String INDEXES = "instance_dimension";

    /**
     * Whether any variable declares a nesting. This test is kept cheap, since nearly every dataset
     * has none.
     */
    static boolean anyIn(Dataset dataset) {
        for (Variable variable : dataset.variables()) {
            if (variable.attributes().get(COUNTS) != null
                    || variable.attributes().get(INDEXES) != null) {
                return true;
            }
        }
        return false;
    }

    /** The dataset's nestings, by sample dimension. */
    static Map<Dimension, Nesting> allIn(Dataset dataset, List<Field> fields) {
        Map<Dimension, Nesting> nestings = new LinkedHashMap<>();
        for (Field field : fields) {
            Attributes attributes = field.variable().attributes();
            boolean contiguous = !attributes.text(COUNTS).isEmpty();
            String other = attributes.text(contiguous ? COUNTS : INDEXES).strip();
            if (other.isEmpty() || field.dimensions().size() != 1 || !field.type().isNumber()) {
                continue;
            }
            Dimension own = field.dimensions().get(0);
            dataset.dimensions().stream()
                    .filter(dimension -> dimension.name().equals(other) && !dimension.equals(own))
                    .findFirst()
                    .map(
                            named ->
                                    contiguous
                                            ? new Nesting(named, own, field, /* contiguous= */ true)
                                            : new Nesting(
                                                    own, named, field, /* contiguous= */ false))
                    .ifPresent(nesting -> nestings.putIfAbsent(nesting.sample(), nesting));
        }
        return nestings;
    }
}
