package io.chunkwise.ndarray.schema;

import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.model.Dimension;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;

import java.util.List;
import java.util.Optional;

/** A table's column, bound to a dataset. */
@Internal
public record Column(String name, LogicalType type, Origin origin) {

    public boolean isArray() {
        return type instanceof ArrayType && !origin.isAbsent();
    }

    /** The type of one value: the column's own, or that of its elements. */
    public LogicalType valueType() {
        return isArray() ? ((ArrayType) type).getElementType() : type;
    }

    /**
     * The dimensions that the column adds to the grid. An ARRAY column does not add its variable's
     * last dimension, which holds the elements.
     */
    public List<Dimension> dimensions() {
        List<Dimension> all = origin.dimensions();
        return isArray() ? all.subList(0, all.size() - 1) : all;
    }

    /** The number of elements in each value of an ARRAY column. */
    public long arrayLength() {
        return origin.dimensions().get(dimensions().size()).length();
    }

    /** The column's variable on a grid, unless it has none. */
    public Optional<Placement> placement(List<Dimension> grid) {
        return origin instanceof Origin.Stored stored
                ? Optional.of(
                        new Placement(
                                stored.field().variable(),
                                dimensions().stream().map(grid::indexOf).toList(),
                                origin.isCoordinate() && !isArray()))
                : Optional.empty();
    }
}
