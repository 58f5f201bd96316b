package io.chunkwise.cli.geotiff;

import io.chunkwise.cli.dataset.OutputDataset;
import io.chunkwise.cli.dataset.OutputFile;
import io.chunkwise.cli.dataset.OutputVariable;
import io.chunkwise.cli.dataset.TileWorkers;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.sink.zarr.ByteStep;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/**
 * Writes a dataset as the bands of one image, in deflated tiles. {@link Raster} decides what the
 * bands are.
 */
public final class GeoTiffWriter {

    private static final int SIDE = 256;
    private static final ByteStep DEFLATE = new ByteStep(ByteStep.Method.ZLIB, 4, 1);

    /** Tiles that do not compress grow a little, and a classic TIFF ends at 4 GiB. */
    private static final long LARGEST_CLASSIC = 4_000_000_000L;

    private static final int IMAGE_WIDTH = 256;
    private static final int IMAGE_LENGTH = 257;
    private static final int BITS_PER_SAMPLE = 258;
    private static final int COMPRESSION = 259;
    private static final int PHOTOMETRIC_INTERPRETATION = 262;
    private static final int SAMPLES_PER_PIXEL = 277;
    private static final int PLANAR_CONFIGURATION = 284;
    private static final int TILE_WIDTH = 322;
    private static final int TILE_LENGTH = 323;
    private static final int TILE_OFFSETS = 324;
    private static final int TILE_BYTE_COUNTS = 325;
    private static final int EXTRA_SAMPLES = 338;
    private static final int SAMPLE_FORMAT = 339;
    private static final int GDAL_METADATA = 42112;
    private static final int GDAL_NODATA = 42113;

    private static final int ADOBE_DEFLATE = 8;
    private static final int BLACK_IS_ZERO = 1;
    private static final int SEPARATE_PLANES = 2;

    private final Raster raster;
    private final OutputFile file;
    private final int tilesAcross;
    private final int tilesDown;
    private final long[] offsets;
    private final long[] lengths;
    private final AtomicLong end = new AtomicLong();

    private GeoTiffWriter(Raster raster, OutputFile file) {
        this.raster = raster;
        this.file = file;
        this.tilesAcross = (raster.columns().length() + SIDE - 1) / SIDE;
        this.tilesDown = (raster.rows().length() + SIDE - 1) / SIDE;
        this.offsets = new long[Math.toIntExact(raster.bands() * tilesAcross * tilesDown)];
        this.lengths = new long[offsets.length];
    }

    public static void write(OutputDataset dataset, OutputFile file, TileWorkers workers)
            throws IOException {
        new GeoTiffWriter(Raster.of(dataset, file), file).write(dataset, workers);
    }

    private void write(OutputDataset dataset, TileWorkers workers) throws IOException {
        DirectoryWriter directory = directory();
        directory.putText(GDAL_METADATA, GdalItems.of(dataset, raster));
        GeoTags.add(raster, dataset.attributes().text(Dataset.CRS), directory, file);
        // The directory comes first, so that a reader on the web finds it with one request.
        end.set(encodeWithTileOffsets(directory).length());
        List<TileWorkers.Task> tasks = new ArrayList<>();
        long band = 0;
        for (OutputVariable variable : raster.variables()) {
            tasks.add(task(variable, band));
            band += Raster.maps(variable).size();
        }
        workers.write(tasks);
        file.write(encodeWithTileOffsets(directory), 0);
    }

    private TileWorkers.Task task(OutputVariable variable, long firstBand) {
        int rank = variable.dimensions().size();
        long[] tiles = variable.shape();
        tiles[rank - 2] = tilesDown;
        tiles[rank - 1] = tilesAcross;
        return new TileWorkers.Task(
                variable,
                IntStream.range(0, rank).mapToObj(axis -> axis < rank - 2 ? 1 : SIDE).toList(),
                (position, tile, blank) -> {
                    long number = 0;
                    for (int axis = 0; axis < rank; axis++) {
                        number = number * tiles[axis] + position[axis];
                    }
                    int index = (int) (firstBand * tilesAcross * tilesDown + number);
                    Cells cells = tile.get(0);
                    try (Bytes deflated =
                            DEFLATE.encode(
                                    Bytes.wrap(cells.bytes())
                                            .borrow(cells.offset(), tileBytes()))) {
                        lengths[index] = deflated.length();
                        offsets[index] = end.getAndAdd(deflated.length());
                        file.write(deflated, offsets[index]);
                    }
                });
    }

    private DirectoryWriter directory() {
        int bands = (int) raster.bands();
        ElementType type = raster.type();
        int format =
                type.kind() == ElementType.Kind.FLOAT
                        ? 3
                        : type.kind() == ElementType.Kind.INT ? 2 : 1;
        DirectoryWriter directory =
                new DirectoryWriter((long) offsets.length * tileBytes() > LARGEST_CLASSIC);
        directory.putLong(IMAGE_WIDTH, raster.columns().length());
        directory.putLong(IMAGE_LENGTH, raster.rows().length());
        directory.putShorts(BITS_PER_SAMPLE, repeated(Byte.SIZE * type.width(), bands));
        directory.putShorts(COMPRESSION, ADOBE_DEFLATE);
        directory.putShorts(PHOTOMETRIC_INTERPRETATION, BLACK_IS_ZERO);
        directory.putShorts(SAMPLES_PER_PIXEL, bands);
        directory.putShorts(PLANAR_CONFIGURATION, SEPARATE_PLANES);
        directory.putShorts(TILE_WIDTH, SIDE);
        directory.putShorts(TILE_LENGTH, SIDE);
        directory.putShorts(SAMPLE_FORMAT, repeated(format, bands));
        if (bands > 1) {
            directory.putShorts(EXTRA_SAMPLES, new int[bands - 1]);
        }
        if (!raster.nodata().isEmpty()) {
            directory.putText(GDAL_NODATA, raster.nodata());
        }
        return directory;
    }

    private Bytes encodeWithTileOffsets(DirectoryWriter directory) {
        directory.putOffsets(TILE_OFFSETS, offsets);
        directory.putOffsets(TILE_BYTE_COUNTS, lengths);
        return directory.toBytes();
    }

    private int tileBytes() {
        return SIDE * SIDE * raster.type().width();
    }

    private static int[] repeated(int value, int count) {
        return IntStream.range(0, count).map(band -> value).toArray();
    }
}
