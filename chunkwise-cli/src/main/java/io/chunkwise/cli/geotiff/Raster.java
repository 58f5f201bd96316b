package io.chunkwise.cli.geotiff;

import io.chunkwise.cli.dataset.MapAxes;
import io.chunkwise.cli.dataset.OutputDataset;
import io.chunkwise.cli.dataset.OutputFile;
import io.chunkwise.cli.dataset.OutputVariable;
import io.chunkwise.cli.dataset.Recoding;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.crs.GridMapping;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.rechunk.AxisMap;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A dataset as an image. A map is a variable's rows and columns at one index of each other
 * dimension, and each map of each variable is a band.
 *
 * @param variables all of one type, with the rows and columns as their last dimensions
 * @param georeferenced whether the axes are coordinates, and not just numbers of pixels
 */
record Raster(
        PixelAxis rows,
        PixelAxis columns,
        List<OutputVariable> variables,
        boolean georeferenced,
        boolean geographic,
        Optional<GridMapping> mapping,
        String coordinateUnits) {

    private static final int MOST_BANDS = 0xffff;

    static Raster of(OutputDataset dataset, OutputFile file) throws IOException {
        OutputVariable lead =
                dataset.mainVariables().stream()
                        .filter(
                                variable ->
                                        variable.dimensions().size() >= 2
                                                && variable.field().kind() != ValueKind.TEXT)
                        .findFirst()
                        .orElseThrow(
                                () ->
                                        file.refusal(
                                                "a GeoTIFF needs numbers on two dimensions, but the dimensions are "
                                                        + dataset.dimensions()));
        if (lead.bytes() == 0) {
            throw file.refusal("a GeoTIFF cannot hold a grid without cells");
        }
        MapAxes axes = MapAxes.of(dataset, lead.dimensionNames());
        Dimension y = lead.dimensions().get(axes.y());
        Dimension x = lead.dimensions().get(axes.x());
        List<OutputVariable> onGrid =
                dataset.variables().stream()
                        .filter(
                                variable ->
                                        variable.dimensions().containsAll(List.of(y, x))
                                                && variable.field().kind() != ValueKind.TEXT)
                        .toList();
        boolean georeferenced =
                dataset.mapCoordinate(y.name()).isPresent()
                        && dataset.mapCoordinate(x.name()).isPresent();
        if (!georeferenced
                && onGrid.stream()
                        .anyMatch(variable -> dataset.role(variable) == Field.Role.COORDINATE)) {
            throw file.refusal(
                    "a GeoTIFF needs straight rows and columns, but the coordinates vary along both '"
                            + y.name()
                            + "' and '"
                            + x.name()
                            + "'. Write a .nc or .zarr instead");
        }
        Optional<GridMapping> mapping =
                dataset.variable(GridMapping.nameIn(lead.attributes()))
                        .map(variable -> new GridMapping(variable.attributes()));
        boolean geographic = axes.areGeographic(dataset, lead.dimensionNames());
        // North is up on a map. An image without a reference system keeps the order of its rows.
        PixelAxis rows =
                georeferenced
                        ? pixels(
                                dataset,
                                y,
                                geographic || mapping.isPresent() || isDescending(dataset, y),
                                file)
                        : PixelAxis.ofIndexes(Math.toIntExact(y.length()));
        PixelAxis columns =
                georeferenced
                        ? pixels(dataset, x, /* falling= */ false, file)
                        : PixelAxis.ofIndexes(Math.toIntExact(x.length()));
        List<OutputVariable> bands =
                toCommonType(
                                onGrid.stream()
                                        .filter(
                                                variable ->
                                                        dataset.role(variable) == Field.Role.DATA)
                                        .toList(),
                                rows.hasGaps() || columns.hasGaps())
                        .stream()
                        .map(variable -> place(variable, y, rows, x, columns))
                        .toList();
        Raster raster =
                new Raster(
                        rows.squaredWith(columns),
                        columns.squaredWith(rows),
                        bands,
                        georeferenced,
                        geographic,
                        mapping,
                        dataset.mapCoordinate(x.name())
                                .map(coordinate -> coordinate.attributes().text("units"))
                                .orElse(""));
        if (raster.bands() > MOST_BANDS) {
            throw file.refusal(
                    "a GeoTIFF holds "
                            + MOST_BANDS
                            + " bands, but there are "
                            + raster.bands()
                            + " maps");
        }
        return raster;
    }

    /** An index along each dimension but the last two, for each of a variable's bands. */
    static Box maps(OutputVariable variable) {
        return Box.whole(variable.dimensions().subList(0, variable.dimensions().size() - 2));
    }

    long bands() {
        return variables.stream().mapToLong(variable -> maps(variable).size()).sum();
    }

    ElementType type() {
        return variables.get(0).field().type();
    }

    /** The stored value that stands for a missing pixel, as text; empty if none can be missing. */
    String nodata() {
        return nodata(variables.get(0)).stream().findFirst().orElse("");
    }

    private static List<String> nodata(OutputVariable variable) {
        Field field = variable.field();
        if (field.type().kind() == ElementType.Kind.FLOAT) {
            // Gaps are filled with NaN unless there is a fill value.
            Stream<String> declared =
                    DoubleStream.of(field.missingFloats()).mapToObj(Double::toString);
            return (variable.attributes().get(OutputVariable.FILL_VALUE) instanceof Number fill
                                    && !Double.isNaN(fill.doubleValue())
                            ? declared
                            : Stream.concat(Stream.of("nan"), declared))
                    .toList();
        }
        return LongStream.of(field.missingIntegers())
                .mapToObj(
                        value ->
                                field.type().kind() == ElementType.Kind.UINT
                                        ? Long.toUnsignedString(value)
                                        : Long.toString(value))
                .toList();
    }

    /**
     * A GeoTIFF has one type and one nodata for all bands, so variables that cannot share them
     * become floats.
     */
    private static List<OutputVariable> toCommonType(
            List<OutputVariable> variables, boolean hasGaps) {
        OutputVariable first = variables.get(0);
        boolean fit =
                variables.stream()
                                .allMatch(
                                        variable ->
                                                variable.field().type().equals(first.field().type())
                                                        && nodata(variable).equals(nodata(first)))
                        && nodata(first).size() <= 1
                        && (!hasGaps || first.canBeMissing())
                        && !first.type()
                                .equals(new ElementType(ElementType.Kind.FLOAT, Short.BYTES));
        return fit
                ? variables
                : variables.stream()
                        .map(variable -> Recoding.toFloats(variable, Recoding.floatsFor(variables)))
                        .toList();
    }

    private static OutputVariable place(
            OutputVariable variable, Dimension y, PixelAxis rows, Dimension x, PixelAxis columns) {
        List<Dimension> own = variable.dimensions();
        List<Dimension> dimensions = new ArrayList<>();
        List<AxisMap> places = new ArrayList<>();
        for (int axis = 0; axis < own.size(); axis++) {
            if (axis != own.indexOf(y) && axis != own.lastIndexOf(x)) {
                dimensions.add(own.get(axis));
                places.add(AxisMap.unchanged(axis, own.get(axis).length()));
            }
        }
        Collections.addAll(
                dimensions,
                new Dimension(y.name(), rows.length()),
                new Dimension(x.name(), columns.length()));
        Collections.addAll(
                places,
                rows.places().along(own.indexOf(y)),
                columns.places().along(own.lastIndexOf(x)));
        return variable.withPlacement(dimensions, places);
    }

    private static PixelAxis pixels(
            OutputDataset dataset, Dimension dimension, boolean falling, OutputFile file)
            throws IOException {
        return PixelAxis.of(dataset.mapCoordinate(dimension.name()).orElseThrow().values(), falling)
                .orElseThrow(
                        () ->
                                file.refusal(
                                        "a GeoTIFF needs evenly spaced coordinates, but '"
                                                + dimension.name()
                                                + "' is not. Write a .nc or .zarr instead"));
    }

    private static boolean isDescending(OutputDataset dataset, Dimension dimension)
            throws IOException {
        List<@Nullable Object> values =
                dataset.mapCoordinate(dimension.name()).orElseThrow().values();
        return values.get(0) instanceof Number first
                && values.get(values.size() - 1) instanceof Number last
                && first.doubleValue() > last.doubleValue();
    }
}
