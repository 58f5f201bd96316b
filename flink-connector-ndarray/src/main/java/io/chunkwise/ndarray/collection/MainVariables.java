package io.chunkwise.ndarray.collection;

import io.chunkwise.ndarray.cf.Field;

import org.apache.flink.annotation.Internal;

import java.util.List;

/**
 * The variables that a dataset is about, as opposed to its coordinates, bounds and auxiliary
 * variables of fewer dimensions.
 */
@Internal
public final class MainVariables {

    private MainVariables() {}

    /** The names of the data variables that have the most dimensions. */
    public static List<String> of(List<Field> fields) {
        List<Field> data =
                fields.stream().filter(field -> field.role() == Field.Role.DATA).toList();
        int rank = data.stream().mapToInt(field -> field.dimensions().size()).max().orElse(0);
        return data.stream()
                .filter(field -> rank > 0 && field.dimensions().size() == rank)
                .map(Field::name)
                .toList();
    }
}
