package io.chunkwise.cli.geotiff;

import io.chunkwise.cli.dataset.OutputFile;
import io.chunkwise.ndarray.crs.GeoKeyValues;
import io.chunkwise.ndarray.crs.GridMapping;
import io.chunkwise.ndarray.model.Dataset;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Writes the TIFF fields that say where on the Earth an image lies. */
final class GeoTags {

    private static final int PIXEL_SCALE = 33550;
    private static final int TIEPOINT = 33922;
    private static final int TRANSFORMATION = 34264;
    private static final int KEY_DIRECTORY = 34735;
    private static final int DOUBLE_PARAMS = 34736;
    private static final int ASCII_PARAMS = 34737;

    private static final int MODEL_TYPE = 1024;
    private static final int RASTER_TYPE = 1025;
    private static final int GEOGRAPHIC_CRS = 2048;
    private static final int PROJECTED_CRS = 3072;
    private static final Set<Integer> CITATIONS = Set.of(1026, 2049, 3073, 4097);
    private static final String PIXEL_IS_AREA = "1";
    private static final int WGS_84 = 4326;
    private static final int LARGEST_CODE = 32766;

    private GeoTags() {}

    /**
     * @param stated the dataset's {@link Dataset#CRS}
     */
    static void add(Raster raster, String stated, DirectoryWriter directory, OutputFile file)
            throws IOException {
        if (!raster.georeferenced()) {
            return;
        }
        PixelAxis x = raster.columns();
        PixelAxis y = raster.rows();
        if (y.step() < 0) {
            directory.putDoubles(PIXEL_SCALE, x.step(), -y.step(), 0);
            directory.putDoubles(TIEPOINT, 0, 0, 0, x.edge(), y.edge(), 0);
        } else {
            directory.putDoubles(
                    TRANSFORMATION,
                    x.step(),
                    0,
                    0,
                    x.edge(),
                    0,
                    y.step(),
                    0,
                    y.edge(),
                    0,
                    0,
                    0,
                    0,
                    0,
                    0,
                    0,
                    1);
        }
        SortedMap<Integer, String> keys = new TreeMap<>(keys(raster, stated, file));
        if (!keys.isEmpty()) {
            keys.put(RASTER_TYPE, PIXEL_IS_AREA);
            write(keys, directory);
        }
    }

    private static Map<Integer, String> keys(Raster raster, String stated, OutputFile file)
            throws IOException {
        Optional<GeoKeyValues> original = GeoKeyValues.parse(stated);
        if (original.isPresent()) {
            return original.get().withDatumName();
        }
        GridMapping mapping = raster.mapping().orElse(null);
        int code =
                mapping == null ? (raster.geographic() ? WGS_84 : 0) : mapping.epsgCode().orElse(0);
        if (code > 0 && code <= LARGEST_CODE) {
            return Map.of(
                    MODEL_TYPE,
                    raster.geographic() ? "2" : "1",
                    raster.geographic() ? GEOGRAPHIC_CRS : PROJECTED_CRS,
                    Integer.toString(code));
        }
        if (mapping == null) {
            return Map.of();
        }
        return GeoKeyValues.ofWkt(
                        mapping.wkt(raster.coordinateUnits())
                                .orElseThrow(
                                        () ->
                                                file.refusal(
                                                        "the grid mapping '"
                                                                + mapping.projectionName()
                                                                + "' cannot be put in a GeoTIFF. Write a .nc or .zarr instead")))
                .values();
    }

    private static void write(SortedMap<Integer, String> keys, DirectoryWriter directory) {
        // The version of the directory and of its keys, and their number.
        List<Integer> shorts = new ArrayList<>(List.of(1, 1, 0, keys.size()));
        List<Double> doubles = new ArrayList<>();
        StringBuilder texts = new StringBuilder();
        keys.forEach(
                (key, value) -> {
                    if (!CITATIONS.contains(key) && value.matches("\\d{1,5}")) {
                        Collections.addAll(shorts, key, 0, 1, Integer.parseInt(value));
                    } else if (!CITATIONS.contains(key)
                            && value.matches("(-?\\d+\\.\\d+(E-?\\d+)?,?)+")) {
                        List<Double> numbers =
                                Stream.of(value.split(",")).map(Double::valueOf).toList();
                        Collections.addAll(
                                shorts, key, DOUBLE_PARAMS, numbers.size(), doubles.size());
                        doubles.addAll(numbers);
                    } else {
                        // Places in the text are counted in bytes.
                        String text = value.replaceAll("\\P{ASCII}", "?") + "|";
                        Collections.addAll(
                                shorts, key, ASCII_PARAMS, text.length(), texts.length());
                        texts.append(text);
                    }
                });
        directory.putShorts(KEY_DIRECTORY, shorts.stream().mapToInt(Integer::intValue).toArray());
        if (!doubles.isEmpty()) {
            directory.putDoubles(
                    DOUBLE_PARAMS, doubles.stream().mapToDouble(Double::doubleValue).toArray());
        }
        if (!texts.isEmpty()) {
            directory.putText(ASCII_PARAMS, texts.toString());
        }
    }
}
