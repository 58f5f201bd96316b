package io.chunkwise.ndarray.format.grib;

import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * The distinct values that a dataset's fields have for one key of their headers, such as the
 * forecast step.
 *
 * @param indexes each value's index, in order
 * @param scalar whether it is a scalar coordinate, rather than a dimension
 */
record FieldAxis<T>(
        String name, Function<Product, T> key, Map<T, Integer> indexes, boolean scalar) {

    /** As in cfgrib, an axis of one value is a scalar. */
    static <T> FieldAxis<T> of(
            String name, Stream<Product> products, Function<Product, T> key, Comparator<T> order) {
        Map<T, Integer> indexes = new LinkedHashMap<>();
        products.map(key)
                .distinct()
                .sorted(order)
                .forEach(value -> indexes.put(value, indexes.size()));
        return new FieldAxis<>(name, key, indexes, indexes.size() == 1);
    }

    FieldAxis<T> asDimension() {
        return new FieldAxis<>(name, key, indexes, /* scalar= */ false);
    }

    boolean isEmpty() {
        return indexes.isEmpty();
    }

    /** Its dimension, unless it is a scalar. */
    List<Dimension> dimensions() {
        return scalar ? List.of() : List.of(new Dimension(name, indexes.size()));
    }

    long indexOf(Product product) {
        return requireNonNull(indexes.get(key.apply(product)));
    }

    double[] values(ToDoubleFunction<T> number) {
        return indexes.keySet().stream().mapToDouble(number).toArray();
    }

    Coordinate coordinate(
            String coordinateName,
            ElementType type,
            Attributes attributes,
            ToDoubleFunction<T> number) {
        double[] values = values(number);
        return new Coordinate(
                coordinateName,
                dimensions(),
                type,
                attributes,
                index -> values[scalar ? 0 : (int) index[0]]);
    }
}
