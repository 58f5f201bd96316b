package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Makes a dataset of a TIFF's full-resolution image: {@code y}, {@code x}, {@code band_1}, ... */
@Internal
public final class GeoTiff {

    private GeoTiff() {}

    public static boolean recognises(InputFile file) {
        return IntStream.of(TiffDirectory.CLASSIC, TiffDirectory.BIG)
                .anyMatch(
                        version ->
                                file.startHas(0, new byte[] {'I', 'I', (byte) version, 0})
                                        || file.startHas(
                                                0, new byte[] {'M', 'M', 0, (byte) version}));
    }

    public static Dataset open(InputFile file) throws IOException {
        TiffDirectory directory = new TiffDirectory(file);
        Tiles tiles = new Tiles(directory);
        GeoKeys keys = new GeoKeys(directory);
        GdalMetadata metadata = new GdalMetadata(directory, new SideFiles(file).metadata());
        GeoTransform transform = transform(directory, keys, metadata);
        List<Variable> variables =
                new ArrayList<>(
                        PixelCentres.variables(
                                file.path(), transform, tiles.dimensions(), tiles.chunkShape()));
        variables.addAll(Masks.apply(directory, metadata, tiles.bands(metadata)));
        Attributes attributes = metadata.ofImage().with("coordinates", "y x");
        // In an image that has only ground control points, the keys describe those points, while x
        // and y count pixels.
        boolean onlyControlPoints =
                transform.equals(GeoTransform.IN_PIXELS)
                        && directory.count(TiffTag.MODEL_TIEPOINT) > 0;
        String crs = metadata.crs().isEmpty() && !onlyControlPoints ? keys.crs() : metadata.crs();
        return new Dataset(
                file.path(),
                directory.isBigTiff() ? "GeoTIFF (BigTIFF)" : "GeoTIFF",
                crs.isEmpty() ? attributes : attributes.with(Dataset.CRS, crs),
                variables,
                List.of());
    }

    /**
     * The first transform found, in GDAL's order: the {@code .aux.xml} file, the tags, a world
     * file.
     */
    private static GeoTransform transform(
            TiffDirectory directory, GeoKeys keys, GdalMetadata metadata) throws IOException {
        GeoTransform stated = metadata.transform();
        if (stated == null) {
            stated = GeoTransform.ofTags(directory, keys.pixelIsPoint());
        }
        if (stated != null) {
            return stated;
        }
        InputFile worldFile = new SideFiles(directory.file()).worldFile();
        return worldFile == null ? GeoTransform.IN_PIXELS : GeoTransform.ofWorldFile(worldFile);
    }
}
