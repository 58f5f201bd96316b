package io.chunkwise.ndarray.crs;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.Fields;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.MonotonicCoordinate;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Makes a dataset say where it lies in the ways that NetCDF's and Zarr's readers know: by a grid
 * mapping variable, by attributes on the coordinates, and by GDAL's attribute for Zarr.
 */
@Internal
public final class Georeference {

    /** As rioxarray names it. */
    private static final String MAPPING_NAME = "spatial_ref";

    private static final ElementType INT32 = new ElementType(ElementType.Kind.INT, Integer.BYTES);

    private Georeference() {}

    /**
     * The dataset with all three kinds of metadata added, as far as it states its reference system.
     */
    public static Dataset withCrsMetadata(Dataset dataset) {
        Dataset mapped = withGridMapping(withRasterAxes(dataset));
        return mapped.withVariables(
                mapped.variables().stream()
                        .map(variable -> withZarrAttribute(mapped, variable))
                        .toList());
    }

    /**
     * Gives a raster's {@code x} and {@code y} the CF attributes that its reader leaves out. Unless
     * the raster is rotated, they need no {@code coordinates} attribute, so that is removed.
     */
    private static Dataset withRasterAxes(Dataset dataset) {
        Variable x = dataset.variable("x").orElse(null);
        Variable y = dataset.variable("y").orElse(null);
        if (x == null
                || y == null
                || !(x.chunks() instanceof MonotonicCoordinate xs
                        && y.chunks() instanceof MonotonicCoordinate ys)) {
            return dataset;
        }
        boolean rotated = x.dimensions().size() > 1;
        String stated = dataset.attributes().text(Dataset.CRS);
        // An EPSG code alone does not tell whether the units are degrees, but no projected image
        // starts this near its origin.
        boolean degrees =
                !stated.isEmpty()
                        && Math.abs(xs.valueAt(new long[2])) <= 360
                        && Math.abs(ys.valueAt(new long[2])) <= 91
                        && !stated.matches("(?s)GeoKeys 1024=1 .*|PROJ.*");
        List<Variable> variables = new ArrayList<>();
        for (Variable variable : dataset.variables()) {
            boolean eastward = variable.name().equals("x");
            if (!eastward && !variable.name().equals("y")) {
                variables.add(variable);
                continue;
            }
            Attributes attributes =
                    degrees
                            ? Attributes.NONE
                                    .with("standard_name", eastward ? "longitude" : "latitude")
                                    .with("units", eastward ? "degrees_east" : "degrees_north")
                            : Attributes.NONE.with(
                                    "standard_name",
                                    "projection_" + variable.name() + "_coordinate");
            variables.add(
                    withAttributes(
                            variable,
                            rotated ? attributes : attributes.with("axis", eastward ? "X" : "Y")));
        }
        Map<String, Object> global = new LinkedHashMap<>(dataset.attributes().values());
        if (!rotated) {
            global.remove("coordinates");
        }
        return dataset.withAttributes(new Attributes(global)).withVariables(variables);
    }

    private static Dataset withGridMapping(Dataset dataset) {
        Optional<GridMapping> mapping = statedSystem(dataset).flatMap(GridMapping::ofText);
        if (mapping.isEmpty()
                || dataset.variable(MAPPING_NAME).isPresent()
                || dataset.variables().stream()
                        .anyMatch(
                                variable -> !GridMapping.nameIn(variable.attributes()).isEmpty())) {
            return dataset;
        }
        List<Variable> variables = new ArrayList<>();
        for (Field field : Fields.of(dataset)) {
            Variable variable = field.variable();
            boolean map = field.role() == Field.Role.DATA && field.dimensions().size() >= 2;
            variables.add(
                    map
                            ? withAttributes(
                                    variable,
                                    variable.attributes().with(GridMapping.REFERENCE, MAPPING_NAME))
                            : variable);
        }
        variables.add(
                new Variable(
                        MAPPING_NAME,
                        List.of(),
                        INT32,
                        mapping.get().attributes(),
                        List.of(),
                        new ZeroScalar()));
        return dataset.withVariables(variables);
    }

    /**
     * The reference system that a raster states for the whole image, or that GDAL states for an
     * array of a Zarr store.
     */
    private static Optional<String> statedSystem(Dataset dataset) {
        Stream<Object> ofArrays =
                dataset.variables().stream()
                        .map(variable -> variable.attributes().get(GridMapping.ZARR_ATTRIBUTE))
                        .flatMap(
                                crs ->
                                        crs instanceof Map<?, ?> forms
                                                ? Stream.of("url", "wkt")
                                                        .filter(forms::containsKey)
                                                        .map(forms::get)
                                                : Stream.empty());
        return Stream.concat(Stream.of(dataset.attributes().text(Dataset.CRS)), ofArrays)
                .map(String::valueOf)
                .filter(text -> !text.isEmpty())
                .findFirst();
    }

    private static Variable withZarrAttribute(Dataset dataset, Variable variable) {
        if (variable.dimensions().size() < 2
                || variable.attributes().get(GridMapping.ZARR_ATTRIBUTE) != null) {
            return variable;
        }
        String units =
                dataset.variable(variable.dimensions().get(variable.dimensions().size() - 1).name())
                        .map(x -> x.attributes().text("units"))
                        .orElse("");
        return dataset.variable(GridMapping.nameIn(variable.attributes()))
                .flatMap(mapping -> new GridMapping(mapping.attributes()).forZarr(units))
                .map(
                        crs ->
                                withAttributes(
                                        variable,
                                        variable.attributes()
                                                .with(GridMapping.ZARR_ATTRIBUTE, crs)))
                .orElse(variable);
    }

    private static Variable withAttributes(Variable variable, Attributes attributes) {
        return new Variable(
                variable.name(),
                variable.dimensions(),
                variable.type(),
                attributes,
                variable.missingValues(),
                variable.chunks());
    }

    /** The one cell of a grid mapping, whose value means nothing. */
    private static final class ZeroScalar implements ChunkGrid {

        @Override
        public int[] chunkShape() {
            return new int[0];
        }

        @Override
        public @Nullable StoredChunk locate(long[] position) {
            return null;
        }

        @Override
        public Cells fill() {
            return Cells.repeating(new byte[INT32.width()], 0);
        }
    }
}
