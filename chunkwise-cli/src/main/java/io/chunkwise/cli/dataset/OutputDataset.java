package io.chunkwise.cli.dataset;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.Fields;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.collection.MainVariables;
import io.chunkwise.ndarray.crs.GridMapping;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;

import org.apache.flink.core.fs.Path;
import org.apache.flink.util.function.FunctionWithException;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/** Variables to be written together. */
public final class OutputDataset {

    private final Attributes attributes;
    private final Map<String, OutputVariable> variables = new LinkedHashMap<>();
    private final Map<String, Field.Role> roles = new HashMap<>();
    private final Dataset header;

    public OutputDataset(Attributes attributes, List<OutputVariable> variables) {
        this.attributes = attributes;
        variables.forEach(variable -> this.variables.put(variable.name(), variable));
        this.header =
                new Dataset(
                        new Path("/"),
                        "",
                        attributes,
                        variables.stream().map(OutputVariable::header).toList(),
                        List.of());
        Fields.of(header).forEach(field -> roles.put(field.name(), field.role()));
    }

    public Attributes attributes() {
        return attributes;
    }

    public List<OutputVariable> variables() {
        return List.copyOf(variables.values());
    }

    public Optional<OutputVariable> variable(String name) {
        return Optional.ofNullable(variables.get(name));
    }

    /** The variable that labels a dimension, if there is one. */
    public Optional<OutputVariable> coordinate(String dimension) {
        return variable(dimension)
                .filter(variable -> variable.dimensionNames().equals(List.of(dimension)));
    }

    /**
     * The variable that places a dimension on a map. In GRIB, its name differs from the
     * dimension's.
     */
    public Optional<OutputVariable> mapCoordinate(String dimension) {
        return coordinate(dimension)
                .or(
                        () ->
                                variables.values().stream()
                                        .filter(
                                                variable ->
                                                        variable.dimensionNames()
                                                                .equals(List.of(dimension)))
                                        .filter(
                                                variable ->
                                                        GridMapping.isAxis(variable.attributes()))
                                        .findFirst());
    }

    public Field.Role role(OutputVariable variable) {
        return requireNonNull(roles.get(variable.name()));
    }

    /** The data variables that have the most dimensions. */
    public List<OutputVariable> mainVariables() {
        return MainVariables.of(Fields.of(header)).stream()
                .flatMap(name -> variable(name).stream())
                .toList();
    }

    public List<Dimension> dimensions() {
        return header.dimensions();
    }

    /** This dataset with each variable changed. */
    public OutputDataset map(
            FunctionWithException<OutputVariable, OutputVariable, IOException> change)
            throws IOException {
        List<OutputVariable> changed = new ArrayList<>();
        for (OutputVariable variable : variables.values()) {
            changed.add(change.apply(variable));
        }
        return new OutputDataset(attributes, changed);
    }

    /**
     * Gives a bounds variable the units and calendar of the time that it bounds, where it lacks its
     * own.
     */
    OutputVariable withInheritedUnits(OutputVariable bounds) {
        Attributes own = bounds.attributes();
        for (OutputVariable bounded : variables.values()) {
            if (Stream.of("bounds", "climatology")
                            .map(bounded.attributes()::text)
                            .anyMatch(bounds.name()::equals)
                    && bounded.field().kind() == ValueKind.TIME) {
                for (String name : List.of("units", "calendar")) {
                    if (own.text(name).isEmpty() && !bounded.attributes().text(name).isEmpty()) {
                        own = own.with(name, bounded.attributes().text(name));
                    }
                }
            }
        }
        return bounds.withAttributes(own);
    }
}
