package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Limits;

import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;

import java.awt.image.Raster;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.ArrayList;
import java.util.List;

/** Decodes JPEG tiles with the JDK's libjpeg. As in GDAL, YCbCr becomes red, green and blue. */
final class JpegTiles {

    private static final int MARKER_BYTES = 2;

    /**
     * Bounds the decoded size by the stored size: a block of 64 samples takes some bits, however
     * plain it is.
     */
    private static final int GREATEST_RATIO = 4096;

    private final byte[] tables;
    private final int width;
    private final int samples;
    private final boolean ycbcr;

    /**
     * @param tables a JPEG stream of the tables that all tiles share; may be empty
     */
    JpegTiles(byte[] tables, int width, int samples, boolean ycbcr) {
        this.tables = tables;
        this.width = width;
        this.samples = samples;
        this.ycbcr = ycbcr && samples == 3;
    }

    Bytes decode(Bytes stored, int rows) throws IOException {
        ImageReader reader = ImageIO.getImageReadersByFormatName("jpeg").next();
        List<String> warnings = new ArrayList<>();
        reader.addIIOReadWarningListener((source, warning) -> warnings.add(warning));
        try (ImageInputStream in = new MemoryCacheImageInputStream(withTables(stored))) {
            reader.setInput(in, true, true);
            long height = reader.getHeight(0);
            if (reader.getWidth(0) != width
                    || height < rows
                    || height * width * samples
                            > Math.min(
                                    Limits.MAX_CHUNK_BYTES,
                                    (long) GREATEST_RATIO * stored.length())) {
                throw new IOException("its JPEG image is not of the tile's size");
            }
            Raster raster = reader.readRaster(0, null);
            if (!warnings.isEmpty() || raster.getNumBands() != samples) {
                throw new IOException(
                        "the JPEG data is damaged " + warnings.stream().limit(1).toList());
            }
            byte[] pixels = (byte[]) raster.getDataElements(0, 0, width, rows, null);
            if (ycbcr) {
                toRgb(pixels);
            }
            return Bytes.wrap(pixels);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new IOException("the JPEG data is damaged (" + e.getMessage() + ")", e);
        } finally {
            reader.dispose();
        }
    }

    /** Joins the tables, less their end marker, to the tile, less its start marker. */
    private InputStream withTables(Bytes tile) {
        return tables.length <= 2 * MARKER_BYTES || tile.length() < MARKER_BYTES
                ? tile.stream()
                : new SequenceInputStream(
                        new ByteArrayInputStream(tables, 0, tables.length - MARKER_BYTES),
                        tile.borrow(MARKER_BYTES, tile.length() - MARKER_BYTES).stream());
    }

    /** JFIF's conversion, in 16-bit fixed point so that it rounds as other readers do. */
    private static void toRgb(byte[] pixels) {
        for (int at = 0; at < pixels.length; at += 3) {
            int luma = ((pixels[at] & 0xff) << 16) + (1 << 15);
            int blue = (pixels[at + 1] & 0xff) - 128;
            int red = (pixels[at + 2] & 0xff) - 128;
            pixels[at] = clamp(luma + 91881 * red);
            pixels[at + 1] = clamp(luma - 22554 * blue - 46802 * red);
            pixels[at + 2] = clamp(luma + 116130 * blue);
        }
    }

    private static byte clamp(int fixedPoint) {
        return (byte) Math.max(0, Math.min(0xff, fixedPoint >> 16));
    }
}
