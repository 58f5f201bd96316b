package io.chunkwise.ndarray.sink.zarr;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * What a table writes: a grid if it has coordinates, or else rows along one dimension.
 *
 * @param dimensions in the order of the table's key; the first is the one that grows
 * @param coordinates one for each dimension of a grid, in order
 * @param unlabelled the coordinates that the store does not hold, and which count from 0
 * @param scalars arrays without dimensions or cells that a new store gets, such as a grid mapping
 */
@Internal
public record StoreSpec(
        int version,
        List<String> dimensions,
        List<ArraySpec> coordinates,
        Set<String> unlabelled,
        List<ArraySpec> variables,
        List<ArraySpec> scalars,
        Map<String, Object> attributes)
        implements Serializable {

    /** The one dimension of a new store without coordinates. */
    public static final String ROW = "row";

    public boolean isGrid() {
        return !coordinates.isEmpty();
    }

    /** The same new store in another version of Zarr. */
    StoreSpec inVersion(int other) {
        return new StoreSpec(
                other,
                dimensions,
                coordinates.stream().map(array -> array.inVersion(other)).toList(),
                unlabelled,
                variables.stream().map(array -> array.inVersion(other)).toList(),
                scalars.stream().map(array -> array.inVersion(other)).toList(),
                attributes);
    }

    /** The same new store, with its variables {@link ArraySpec#shuffled} if it is a grid. */
    StoreSpec shuffledIfGrid() {
        return isGrid()
                ? new StoreSpec(
                        version,
                        dimensions,
                        coordinates,
                        unlabelled,
                        variables.stream().map(ArraySpec::shuffled).toList(),
                        scalars,
                        attributes)
                : this;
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

    /** All the arrays that the store holds: coordinates, variables and scalars. */
    public List<ArraySpec> arrays() {
        return Stream.of(coordinates, variables, scalars)
                .flatMap(List::stream)
                .filter(array -> !unlabelled.contains(array.name()))
                .toList();
    }

    /** A digest of what decides the bytes of the variables' files. Checkpoints hold it. */
    public String encoding() {
        StringJoiner described = new StringJoiner("/");
        for (ArraySpec variable : variables) {
            List<Object> parts =
                    new ArrayList<>(
                            List.of(
                                    variable.name(),
                                    variable.type(),
                                    variable.length(),
                                    String.valueOf(variable.fill())));
            if (!variable.isStandard(version)) {
                ArrayCoding coding = variable.coding();
                ValueEncoding values = variable.values();
                parts.addAll(coding.order());
                Collections.addAll(
                        parts,
                        coding.elementsPerChunk(),
                        coding.elementsPerFile(),
                        coding.bigEndian());
                Collections.addAll(
                        parts, coding.shardIndex().first(), coding.shardIndex().checksummed());
                coding.steps()
                        .forEach(step -> Collections.addAll(parts, step.method(), step.width()));
                Collections.addAll(
                        parts,
                        values.timeUnits(),
                        Double.toHexString(values.scale()),
                        Double.toHexString(values.offset()));
            }
            parts.forEach(part -> described.add(part.toString()));
        }
        return UUID.nameUUIDFromBytes(described.toString().getBytes(UTF_8)).toString();
    }
}
