package io.chunkwise.ndarray.format.zarr.write;

import io.chunkwise.ndarray.model.Dimension;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * What a table writes: a grid if it has coordinates, or else rows along one dimension.
 *
 * @param coordinates one for each dimension of a grid, in order
 * @param variables each has all the dimensions
 */
@Internal
public record StoreSpec(
        int version,
        List<ArraySpec> coordinates,
        List<ArraySpec> variables,
        Map<String, Object> attributes)
        implements Serializable {

    /** The one dimension of a store without coordinates. */
    public static final String ROW = "row";

    private static final int COORDINATE_CHUNK = 1 << 14;

    public boolean isGrid() {
        return !coordinates.isEmpty();
    }

    public List<String> dimensions() {
        return isGrid() ? coordinates.stream().map(ArraySpec::name).toList() : List.of(ROW);
    }

    /** The heap that one cell of every variable takes; an assumption for text. */
    public long cellBytes() {
        return variables.stream().mapToLong(ArraySpec::cellBytes).sum();
    }

    /** The lengths of the variables that have an element dimension, by name. */
    public Map<String, Integer> arrayLengths() {
        return variables.stream()
                .filter(variable -> variable.length() > 0)
                .collect(Collectors.toMap(ArraySpec::name, ArraySpec::length));
    }

    /** A digest of what decides the bytes of the variables' cells. Checkpoints hold it. */
    public String encoding() {
        String described =
                variables.stream()
                        .map(
                                variable ->
                                        String.join(
                                                "/",
                                                variable.name(),
                                                variable.type().toString(),
                                                Integer.toString(variable.length()),
                                                String.valueOf(variable.fill())))
                        .collect(Collectors.joining("/"));
        return UUID.nameUUIDFromBytes(described.getBytes(UTF_8)).toString();
    }

    /** The key of each variable's tile at a position in the grid of tiles. */
    public List<String> keys(Extent extent, long... position) {
        return IntStream.range(0, variables.size())
                .mapToObj(index -> variable(index, extent).key(version, position))
                .toList();
    }

    public ArrayLayout coordinate(int axis, Extent extent) {
        ArraySpec coordinate = coordinates.get(axis);
        long length = extent.shape().get(axis);
        // Only the first dimension can grow.
        int chunk =
                axis == 0
                        ? COORDINATE_CHUNK
                        : (int) Math.max(1, Math.min(length, COORDINATE_CHUNK));
        return new ArrayLayout(
                coordinate,
                List.of(new Dimension(coordinate.name(), length)),
                Chunking.unsharded(List.of(chunk)));
    }

    private ArrayLayout variable(int index, Extent extent) {
        List<String> names = dimensions();
        List<Dimension> dimensions =
                IntStream.range(0, names.size())
                        .mapToObj(axis -> new Dimension(names.get(axis), extent.shape().get(axis)))
                        .toList();
        return new ArrayLayout(variables.get(index), dimensions, extent.chunking());
    }

    List<ArrayLayout> arrays(Extent extent) {
        return Stream.concat(
                        IntStream.range(0, coordinates.size())
                                .mapToObj(axis -> coordinate(axis, extent)),
                        IntStream.range(0, variables.size())
                                .mapToObj(index -> variable(index, extent)))
                .toList();
    }
}
