package io.chunkwise.cli.geotiff;

import io.chunkwise.cli.dataset.OutputDataset;
import io.chunkwise.cli.dataset.OutputVariable;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.crs.GridMapping;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static java.util.stream.Collectors.joining;

/** The XML in which GDAL keeps attributes, and each band's name, unit, scale and offset. */
final class GdalItems {

    /**
     * The attributes that a GeoTIFF states in its own way, or that have no meaning in a GeoTIFF.
     */
    private static final Set<String> LEFT_OUT =
            Set.of(
                    OutputVariable.FILL_VALUE,
                    "missing_value",
                    "nodata",
                    "scale_factor",
                    "add_offset",
                    "_Unsigned",
                    "units",
                    "coordinates",
                    "AREA_OR_POINT",
                    Dataset.CRS,
                    GridMapping.REFERENCE,
                    GridMapping.ZARR_ATTRIBUTE);

    private static final int IMAGE = -1;

    private final StringBuilder xml = new StringBuilder("<GDALMetadata>\n");

    private GdalItems() {}

    static String of(OutputDataset dataset, Raster raster) throws IOException {
        GdalItems items = new GdalItems();
        items.addAll(dataset.attributes(), IMAGE);
        int band = 0;
        for (OutputVariable variable : raster.variables()) {
            Box maps = Raster.maps(variable);
            List<List<String>> labels = new ArrayList<>();
            for (Dimension dimension : variable.dimensions().subList(0, maps.rank())) {
                labels.add(labels(dataset, dimension));
            }
            // A band of a GeoTIFF has no name but its description.
            String name =
                    variable.name().matches("band_\\d+")
                            ? variable.attributes().text("long_name")
                            : variable.name();
            for (long map = 0; map < maps.size(); map++, band++) {
                long[] index = maps.get(map);
                String description =
                        Stream.concat(
                                        Stream.of(name),
                                        IntStream.range(0, index.length)
                                                .mapToObj(
                                                        axis ->
                                                                labels.get(axis)
                                                                        .get((int) index[axis])))
                                .collect(joining(", "));
                items.addBand(variable, description, band);
            }
        }
        return items.xml + "</GDALMetadata>";
    }

    private static List<String> labels(OutputDataset dataset, Dimension dimension)
            throws IOException {
        OutputVariable coordinate = dataset.coordinate(dimension.name()).orElse(null);
        Stream<String> values =
                coordinate == null
                        ? LongStream.range(0, dimension.length()).mapToObj(Long::toString)
                        : coordinate.values().stream().map(coordinate::describe);
        return values.map(value -> dimension.name() + " = " + value).toList();
    }

    private void addBand(OutputVariable variable, String description, int band) {
        addAll(variable.attributes(), band);
        add("DESCRIPTION", band, "description", description);
        add("UNITTYPE", band, "unittype", variable.attributes().text("units"));
        Field field = variable.field();
        if (field.isPacked()) {
            add("SCALE", band, "scale", Double.toString(field.scale()));
            add("OFFSET", band, "offset", Double.toString(field.offset()));
        }
    }

    private void addAll(Attributes attributes, int band) {
        for (String name : attributes.values().keySet()) {
            if (!LEFT_OUT.contains(name)) {
                add(
                        name,
                        band,
                        "",
                        attributes.list(name).stream().map(String::valueOf).collect(joining(" ")));
            }
        }
    }

    private void add(String name, int band, String role, String value) {
        if (!value.isEmpty()) {
            // GDAL escapes a value once more than XML asks.
            xml.append(
                    "<Item name=\"%s\"%s%s>%s</Item>\n"
                            .formatted(
                                    escaped(name),
                                    band == IMAGE ? "" : " sample=\"" + band + "\"",
                                    role.isEmpty() ? "" : " role=\"" + role + "\"",
                                    escaped(escaped(value))));
        }
    }

    private static String escaped(String text) {
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;")
                .replace('\0', ' ');
    }
}
