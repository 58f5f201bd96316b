package io.chunkwise.ndarray.format.grib;

import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * A variable whose values are worked out from the headers.
 *
 * @param value gives the value at an index along the coordinate's dimensions
 * @param grid the grid that alone decides its values, if any
 */
record Coordinate(
        String name,
        List<Dimension> dimensions,
        ElementType type,
        Attributes attributes,
        ToDoubleFunction<long[]> value,
        @Nullable HorizontalGrid grid) {

    static final ElementType FLOAT64 = new ElementType(ElementType.Kind.FLOAT, Double.BYTES);
    static final ElementType INT64 = new ElementType(ElementType.Kind.INT, Long.BYTES);

    Coordinate(
            String name,
            List<Dimension> dimensions,
            ElementType type,
            Attributes attributes,
            ToDoubleFunction<long[]> value) {
        this(name, dimensions, type, attributes, value, null);
    }

    static Coordinate latitude(List<Dimension> dimensions, ToDoubleFunction<long[]> value) {
        return new Coordinate(
                "latitude", dimensions, FLOAT64, standard("latitude", "degrees_north"), value);
    }

    static Coordinate longitude(List<Dimension> dimensions, ToDoubleFunction<long[]> value) {
        return new Coordinate(
                "longitude", dimensions, FLOAT64, standard("longitude", "degrees_east"), value);
    }

    /** The attributes of a quantity that CF has a standard name for. */
    static Attributes standard(String standardName, String units) {
        return Attributes.NONE.with("standard_name", standardName).with("units", units);
    }

    /**
     * @param suffix added to the names of the coordinate and its dimensions, such as "_2" for a
     *     file's second grid
     */
    Coordinate onGrid(HorizontalGrid owner, String suffix) {
        return new Coordinate(
                name + suffix, withSuffix(dimensions, suffix), type, attributes, value, owner);
    }

    static List<Dimension> withSuffix(List<Dimension> dimensions, String suffix) {
        return dimensions.stream()
                .map(dimension -> new Dimension(dimension.name() + suffix, dimension.length()))
                .toList();
    }

    Variable variable(Path file) {
        return new Variable(
                name, dimensions, type, attributes, List.of(), new CoordinateChunks(file, this));
    }
}
