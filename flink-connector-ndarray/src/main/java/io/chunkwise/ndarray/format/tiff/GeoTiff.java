package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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
        Pixels pixels = Pixels.of(directory);
        Tiles tiles = new Tiles(directory, pixels);
        List<Dimension> grid =
                List.of(
                        new Dimension("y", tiles.imageHeight()),
                        new Dimension("x", tiles.imageWidth()));
        GeoKeys keys = new GeoKeys(directory);
        GdalMetadata metadata = new GdalMetadata(directory);
        List<Variable> variables =
                new ArrayList<>(
                        PixelCentres.variables(
                                directory, keys.pixelIsPoint(), grid, tiles.chunkShape()));
        Optional<Number> nodata = metadata.nodata();
        for (int band = 0; band < pixels.bands(); band++) {
            variables.add(
                    new Variable(
                            "band_" + (band + 1),
                            grid,
                            pixels.type(),
                            metadata.ofBand(band),
                            List.copyOf(nodata.stream().toList()),
                            tiles.band(band, nodata.orElse(0))));
        }
        Attributes attributes = metadata.ofImage().with("coordinates", "y x");
        String crs = keys.crs();
        return new Dataset(
                file.path(),
                directory.isBigTiff() ? "GeoTIFF (BigTIFF)" : "GeoTIFF",
                crs.isEmpty() ? attributes : attributes.with(Dataset.CRS, crs),
                variables,
                List.of());
    }
}
