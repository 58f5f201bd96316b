package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.ndarray.format.file.ContiguousChunks;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.format.file.RoundedFill;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkDecoder;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Where an image's tiles are, in TIFF's sense of the word. A strip is treated as a tile as wide as
 * the image; the last strip may have fewer rows.
 */
final class Tiles {

    /** The size to which uncompressed tiles are cut, and up to which small ones are gathered. */
    private static final int TARGET_BYTES = StoredChunk.Interleaved.SHARED_BYTES;

    /**
     * Opening checks that this many of the last tiles lie inside the file, since a truncated file
     * loses those first.
     */
    private static final int CHECKED_AT_OPEN = 1 << 12;

    private static final float NODATA_ERROR = 2 * Math.ulp(1f);

    private final TiffDirectory directory;
    private final InputFile file;
    private final Pixels pixels;
    private final int imageWidth;
    private final int imageHeight;
    private final boolean strips;
    private final int tileWidth;
    private final int tileHeight;
    private final TiffTag offsets;
    private final TiffTag lengths;
    private final TileDecoder decoder;
    private final int chunkHeight;

    Tiles(TiffDirectory directory) throws IOException {
        this.directory = directory;
        this.file = directory.file();
        this.pixels = Pixels.of(directory);
        imageWidth = directory.positive(TiffTag.IMAGE_WIDTH);
        imageHeight = directory.positive(TiffTag.IMAGE_LENGTH);
        strips = directory.count(TiffTag.TILE_WIDTH) == 0;
        tileWidth = strips ? imageWidth : directory.positive(TiffTag.TILE_WIDTH);
        long stripHeight = directory.integer(TiffTag.ROWS_PER_STRIP, imageHeight);
        tileHeight =
                strips
                        ? (int)
                                (stripHeight <= 0
                                        ? imageHeight
                                        : Math.min(stripHeight, Integer.MAX_VALUE))
                        : directory.positive(TiffTag.TILE_LENGTH);
        // Some writers list tiles in the fields of strips.
        boolean tileFields = directory.count(TiffTag.TILE_OFFSETS) > 0;
        offsets = tileFields ? TiffTag.TILE_OFFSETS : TiffTag.STRIP_OFFSETS;
        lengths = tileFields ? TiffTag.TILE_BYTE_COUNTS : TiffTag.STRIP_BYTE_COUNTS;
        decoder = new TileDecoder(directory, pixels, tileWidth);
        chunkHeight = chunkHeight();
        long count =
                Limits.product(tilesAcross(), tilesDown(), pixels.planar() ? pixels.bands() : 1);
        for (long tile = count - 1; tile >= Math.max(0, count - CHECKED_AT_OPEN); tile--) {
            file.requireRange(
                    directory.integerAt(offsets, tile), directory.integerAt(lengths, tile));
        }
    }

    /** Uncompressed rows can be read apart, so a large tile is cut into equal chunks. */
    private int chunkHeight() {
        int height = strips ? Math.min(tileHeight, imageHeight) : tileHeight;
        if (decoder.isCompressed() || pixelBytes(height) <= TARGET_BYTES) {
            return height;
        }
        int rows = (int) Math.max(1, TARGET_BYTES / pixelBytes(1));
        while (tilesDown() > 1 && tileHeight % rows != 0) {
            rows--;
        }
        return rows;
    }

    List<Dimension> dimensions() {
        return List.of(new Dimension("y", imageHeight), new Dimension("x", imageWidth));
    }

    int[] chunkShape() {
        return new int[] {chunkHeight, tileWidth};
    }

    /** The bands as they are stored, with no metadata. */
    List<Variable> bands() {
        return IntStream.range(0, pixels.bands())
                .mapToObj(band -> band(band, Attributes.NONE, Optional.empty()))
                .toList();
    }

    List<Variable> bands(GdalMetadata metadata) {
        return IntStream.range(0, pixels.bands())
                .mapToObj(band -> band(band, metadata.ofBand(band), metadata.nodata(band)))
                .toList();
    }

    private Variable band(int band, Attributes attributes, Optional<Number> nodata) {
        return new Variable(
                "band_" + (band + 1),
                dimensions(),
                pixels.type(),
                attributes,
                List.copyOf(nodata.stream().toList()),
                chunks(band, nodata.orElse(0)));
    }

    private ChunkGrid chunks(int band, Number nodata) {
        if (decoder.refusal().isPresent()) {
            return ChunkGrid.refused(
                    2, file.path() + ": " + decoder.refusal().get() + " is not supported");
        }
        if (pixelBytes(chunkHeight) > Limits.MAX_CHUNK_BYTES) {
            return ChunkGrid.refused(
                    2, file.path() + ": its tiles or strips are larger than the limit of 1 GiB");
        }
        byte[] fill = new byte[pixels.type().width()];
        if (pixels.type().kind() == ElementType.Kind.FLOAT) {
            pixels.type().putDouble(fill, 0, nodata.doubleValue());
        } else {
            pixels.type().putLong(fill, 0, nodata.longValue());
            // A nodata that the type cannot hold must not wrap around into a plausible value.
            if (pixels.type().longAt(fill, 0) != nodata.longValue()) {
                Arrays.fill(fill, (byte) 0);
            }
        }
        return new Band(band, Cells.repeating(fill, 2), roundedFill(nodata.doubleValue()));
    }

    /**
     * Matches nodata as GDAL does, which accepts a float that differs from it by a few units in a
     * float32's last place. The sum in GDAL's test overflows near the largest float, which is how
     * -3.4e38 comes to match the lowest float.
     */
    private @Nullable RoundedFill roundedFill(double nodata) {
        ElementType type = pixels.type();
        if (type.kind() != ElementType.Kind.FLOAT
                || nodata == 0
                || !Double.isFinite(type.round(nodata))) {
            return null;
        }
        float narrow = (float) nodata;
        return new RoundedFill(
                type,
                nodata,
                type.width() == Double.BYTES
                        ? cell -> Math.abs(cell - nodata) < NODATA_ERROR * Math.abs(cell + nodata)
                        : cell ->
                                Math.abs((float) cell - narrow)
                                        < NODATA_ERROR * Math.abs((float) cell + narrow));
    }

    private long tilesAcross() {
        return (imageWidth - 1) / tileWidth + 1L;
    }

    private long tilesDown() {
        return (imageHeight - 1) / tileHeight + 1L;
    }

    private long pixelBytes(int rows) {
        return Limits.product(rows, tileWidth, pixels.bytesPerTilePixel());
    }

    private final class Band implements ChunkGrid {

        private final int band;
        private final Cells fill;
        private final @Nullable RoundedFill nodata;

        Band(int band, Cells fill, @Nullable RoundedFill nodata) {
            this.nodata = nodata;
            this.band = band;
            this.fill = fill;
        }

        @Override
        public int[] chunkShape() {
            return Tiles.this.chunkShape();
        }

        @Override
        public int[] fileShape() {
            long tiles = Math.max(1, TARGET_BYTES / pixelBytes(chunkHeight));
            long wide = Math.min(tiles, tilesAcross());
            return ContiguousChunks.spanning(
                    new long[] {tiles / wide * chunkHeight, wide * tileWidth});
        }

        @Override
        public long extraBytes(long chunks) {
            return pixels.samplesPerTilePixel() > 1
                    ? StoredChunk.Interleaved.extraBytes(chunks, pixelBytes(chunkHeight))
                    : 0;
        }

        @Override
        public @Nullable StoredChunk locate(long[] position) throws IOException {
            long row = position[0] * chunkHeight;
            long tile =
                    ((pixels.planar() ? band : 0) * tilesDown() + row / tileHeight) * tilesAcross()
                            + position[1];
            long offset = directory.integerAt(offsets, tile);
            long length = directory.integerAt(lengths, tile);
            if (length == 0) {
                return null;
            }
            boolean whole = decoder.isCompressed() && !strips;
            int rows = whole ? chunkHeight : (int) Math.min(chunkHeight, imageHeight - row);
            if (!decoder.isCompressed()) {
                long rowBytes = pixels.storedRowBytes(tileWidth);
                long skipped = row % tileHeight * rowBytes;
                if (skipped + rows * rowBytes > length) {
                    throw file.damaged("tile or strip " + tile + " has only " + length + " bytes");
                }
                offset += skipped;
                length = rows * rowBytes;
            }
            ChunkDecoder ofTile = stored -> decoder.decode(stored, rows, rows < tileHeight);
            return pixels.samplesPerTilePixel() == 1
                    ? file.chunk(offset, length, stored -> withNodata(ofTile.decode(stored), rows))
                    : new StoredChunk.Interleaved(
                            new StoredChunk.Part(file.range(offset, length), ofTile),
                            all -> withNodata(extract(all, rows), rows));
        }

        private Cells withNodata(Cells cells, int rows) {
            if (nodata != null) {
                nodata.applyTo(cells.bytes(), cells.offset(), rows * cells.stride(0));
            }
            return cells;
        }

        private Cells extract(Cells all, int rows) {
            ElementType type = pixels.type();
            Cells cells = Cells.allocate(type, new int[] {rows, tileWidth});
            byte[] from = all.bytes();
            byte[] to = cells.bytes();
            int width = type.width();
            int stride = pixels.bytesPerTilePixel();
            int start = all.offset() + band * width;
            for (int i = 0, count = rows * tileWidth; i < count; i++) {
                type.putLong(to, i * width, type.longAt(from, start + i * stride));
            }
            return cells;
        }

        @Override
        public Cells fill() {
            return fill;
        }
    }
}
