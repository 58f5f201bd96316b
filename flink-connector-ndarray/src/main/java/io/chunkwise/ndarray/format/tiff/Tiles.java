package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.ndarray.format.file.ContiguousChunks;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkDecoder;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.StoredChunk;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/** Where an image's tiles are. A strip is a tile as wide as the image; the last may be cut. */
final class Tiles {

    /** The size to which uncompressed tiles are cut, and up to which small ones are gathered. */
    private static final int TARGET_BYTES = 4 << 20;

    /** A file that is cut short loses its last tiles. */
    private static final int CHECKED_AT_OPEN = 1 << 12;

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

    Tiles(TiffDirectory directory, Pixels pixels) throws IOException {
        this.directory = directory;
        this.file = directory.file();
        this.pixels = pixels;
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
        long count = Limits.product(across(), down(), pixels.planar() ? pixels.bands() : 1);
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
        while (down() > 1 && tileHeight % rows != 0) {
            rows--;
        }
        return rows;
    }

    int imageWidth() {
        return imageWidth;
    }

    int imageHeight() {
        return imageHeight;
    }

    int[] chunkShape() {
        return new int[] {chunkHeight, tileWidth};
    }

    ChunkGrid band(int band, Number nodata) {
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
        }
        return new Band(band, Cells.repeating(fill, 2));
    }

    private long across() {
        return (imageWidth - 1) / tileWidth + 1L;
    }

    private long down() {
        return (imageHeight - 1) / tileHeight + 1L;
    }

    private long pixelBytes(int rows) {
        return Limits.product(rows, tileWidth, pixels.bytesInTile());
    }

    private final class Band implements ChunkGrid {

        private final int band;
        private final Cells fill;

        Band(int band, Cells fill) {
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
            long wide = Math.min(tiles, across());
            return ContiguousChunks.spanning(
                    new long[] {tiles / wide * chunkHeight, wide * tileWidth});
        }

        @Override
        public long extraBytes(long chunks) {
            return pixels.interleaved() > 1
                    ? Limits.product(chunks + 1, pixelBytes(chunkHeight))
                    : 0;
        }

        @Override
        public @Nullable StoredChunk locate(long[] position) throws IOException {
            long row = position[0] * chunkHeight;
            long tile =
                    ((pixels.planar() ? band : 0) * down() + row / tileHeight) * across()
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
            return pixels.interleaved() == 1
                    ? file.chunk(offset, length, ofTile)
                    : new StoredChunk.Interleaved(
                            new StoredChunk.Part(file.range(offset, length), ofTile),
                            all -> extract(all, rows));
        }

        private Cells extract(Cells all, int rows) {
            ElementType type = pixels.type();
            Cells cells = Cells.allocate(type, new int[] {rows, tileWidth});
            byte[] from = all.bytes();
            byte[] to = cells.bytes();
            int width = type.width();
            int stride = pixels.bytesInTile();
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
