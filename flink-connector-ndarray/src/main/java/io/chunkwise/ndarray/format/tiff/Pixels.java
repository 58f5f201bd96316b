package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.ElementType.Kind;

import java.io.IOException;
import java.util.Locale;

/**
 * What an image's pixels consist of.
 *
 * @param bits of a stored sample, which may be fewer than its type has
 * @param planar whether each band has tiles of its own
 */
record Pixels(int bands, ElementType type, int bits, boolean planar) {

    private static final int MOST_BANDS = 0xffff;

    /**
     * TIFF asks for the bits of each band, but some writers state them once. That is accepted for
     * up to this many bands.
     */
    private static final int MOST_SHARING_BITS = 256;

    private static final int UNSIGNED = 1;
    private static final int SIGNED = 2;
    private static final int FLOAT = 3;
    private static final int UNDEFINED = 4;

    static Pixels of(TiffDirectory directory) throws IOException {
        long bands = directory.integer(TiffTag.SAMPLES_PER_PIXEL, 1);
        long described = Math.max(MOST_SHARING_BITS, directory.count(TiffTag.BITS_PER_SAMPLE));
        if (bands < 1 || bands > Math.min(MOST_BANDS, described)) {
            throw directory.file().damaged("it has " + bands + " bands");
        }
        long bits = ofEveryBand(directory, TiffTag.BITS_PER_SAMPLE, bands);
        long format = ofEveryBand(directory, TiffTag.SAMPLE_FORMAT, bands);
        boolean whole = bits == 8 || bits == 16 || bits == 32 || bits == 64;
        Kind kind = format == FLOAT ? Kind.FLOAT : format == SIGNED ? Kind.INT : Kind.UINT;
        boolean supported =
                (format == UNSIGNED || format == UNDEFINED)
                        ? whole || (bits > 0 && bits < 16)
                        : whole && (format == SIGNED || (format == FLOAT && bits > 8));
        if (!supported) {
            throw new IOException(
                    directory.file().path()
                            + ": "
                            + (format > UNDEFINED
                                    ? "complex"
                                    : kind.name().toLowerCase(Locale.ROOT))
                            + " samples of "
                            + bits
                            + " bits are not supported");
        }
        return new Pixels(
                (int) bands,
                new ElementType(kind, ((int) bits + 7) / Byte.SIZE),
                (int) bits,
                directory.integer(TiffTag.PLANAR_CONFIGURATION, 1) == 2);
    }

    private static long ofEveryBand(TiffDirectory directory, TiffTag tag, long bands)
            throws IOException {
        long value = directory.integer(tag, 1);
        for (long band = 1; band < Math.min(bands, directory.count(tag)); band++) {
            if (directory.integerAt(tag, band) != value) {
                throw new IOException(
                        directory.file().path()
                                + ": bands that differ in "
                                + tag
                                + " are not supported");
            }
        }
        return value;
    }

    /** The samples that one pixel has in a tile. */
    int samplesPerTilePixel() {
        return planar ? 1 : bands;
    }

    int bytesPerTilePixel() {
        return samplesPerTilePixel() * type.width();
    }

    /** Each stored row starts on a byte. */
    long storedRowBytes(int width) {
        return ((long) width * samplesPerTilePixel() * bits + 7) / Byte.SIZE;
    }
}
