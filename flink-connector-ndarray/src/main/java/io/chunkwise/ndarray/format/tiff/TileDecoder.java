package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.BlockFormat;
import io.chunkwise.ndarray.codec.ByteSwap;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Optional;
import java.util.zip.InflaterInputStream;

/** Turns a tile's or a strip's bytes into rows of little-endian pixels. Thread-safe. */
final class TileDecoder {

    private static final int NONE = 1;
    private static final int JPEG = 7;
    private static final int LERC = 34887;
    private static final int YCBCR = 6;
    private static final int HORIZONTAL_PREDICTOR = 2;
    private static final int FLOAT_PREDICTOR = 3;
    private static final Map<Long, BlockFormat> FORMATS =
            Map.of(
                    5L,
                    BlockFormat.LZW,
                    8L,
                    BlockFormat.ZLIB,
                    32946L,
                    BlockFormat.ZLIB,
                    32773L,
                    BlockFormat.PACKBITS,
                    50000L,
                    BlockFormat.ZSTD);
    private static final Map<Long, String> OTHERS =
            Map.of(
                    2L,
                    "CCITT RLE",
                    3L,
                    "CCITT 3",
                    4L,
                    "CCITT 4",
                    6L,
                    "old-style JPEG",
                    34712L,
                    "JPEG 2000",
                    34925L,
                    "LZMA",
                    50001L,
                    "WebP",
                    50002L,
                    "JPEG XL",
                    52546L,
                    "JPEG XL");

    private final Pixels pixels;
    private final int width;
    private final boolean bigEndian;
    private final long compression;
    private final @Nullable BlockFormat format;
    private final @Nullable JpegTiles jpeg;
    private final @Nullable LercTiles lerc;
    private final long predictor;
    private final Optional<String> refusal;

    TileDecoder(TiffDirectory directory, Pixels pixels, int width) throws IOException {
        this.pixels = pixels;
        this.width = width;
        this.bigEndian = directory.isBigEndian();
        this.compression = directory.integer(TiffTag.COMPRESSION, NONE);
        this.format = FORMATS.get(compression);
        boolean ycbcr = directory.integer(TiffTag.PHOTOMETRIC_INTERPRETATION, 1) == YCBCR;
        this.jpeg =
                compression == JPEG
                        ? new JpegTiles(
                                directory.bytes(TiffTag.JPEG_TABLES),
                                width,
                                pixels.samplesPerTilePixel(),
                                ycbcr)
                        : null;
        this.lerc = compression == LERC ? LercTiles.of(directory, pixels, width) : null;
        // As in libtiff, the other compressions know no predictor.
        this.predictor =
                format == null || format == BlockFormat.PACKBITS
                        ? NONE
                        : directory.integer(TiffTag.PREDICTOR, NONE);
        this.refusal = Optional.ofNullable(unsupported(directory, ycbcr));
    }

    private @Nullable String unsupported(TiffDirectory directory, boolean ycbcr)
            throws IOException {
        if (isCompressed() && format == null && jpeg == null && lerc == null) {
            return "the compression " + OTHERS.getOrDefault(compression, "number " + compression);
        }
        if (jpeg != null && pixels.bits() != Byte.SIZE) {
            return "JPEG with " + pixels.bits() + " bits";
        }
        if (lerc != null && pixels.bits() % Byte.SIZE != 0) {
            return "LERC with " + pixels.bits() + " bits";
        }
        if (predictor < NONE
                || predictor > FLOAT_PREDICTOR
                || (predictor != NONE && pixels.bits() % Byte.SIZE != 0)) {
            return "predictor " + predictor + " with " + pixels.bits() + " bits";
        }
        if (directory.integer(TiffTag.FILL_ORDER, 1) != 1) {
            return "a reversed order of bits";
        }
        boolean subsampled = ycbcr && directory.integer(TiffTag.YCBCR_SUBSAMPLING, 2) != 1;
        return subsampled && (jpeg == null || pixels.planar())
                ? "subsampled YCbCr other than in chunky JPEG"
                : null;
    }

    /** What the image has that cannot be decoded, if anything. */
    Optional<String> refusal() {
        return refusal;
    }

    boolean isCompressed() {
        return compression != NONE;
    }

    /**
     * @param mayBePadded whether fewer rows are wanted than a full tile or strip has. Some writers
     *     pad such a strip with further rows.
     */
    Cells decode(Bytes stored, int rows, boolean mayBePadded) throws IOException {
        Bytes plain;
        try (stored) {
            plain = decompress(stored, rows, mayBePadded);
        }
        int sampleBytes = pixels.type().width();
        int rowSamples = width * pixels.samplesPerTilePixel();
        if (pixels.bits() % Byte.SIZE != 0) {
            plain = unpack(plain, rows, rowSamples);
        } else if (predictor == FLOAT_PREDICTOR) {
            Predictors.undoFloat(plain, rowSamples, pixels.samplesPerTilePixel(), sampleBytes);
        } else if (bigEndian && sampleBytes > 1) {
            try (Bytes big = plain) {
                plain = new ByteSwap(sampleBytes).decode(big, Codec.UNKNOWN);
            }
        }
        if (predictor == HORIZONTAL_PREDICTOR) {
            Predictors.undoHorizontal(
                    plain, rowSamples, pixels.samplesPerTilePixel(), pixels.type());
        }
        return Cells.of(plain, new int[] {rowSamples * sampleBytes, pixels.bytesPerTilePixel()});
    }

    /**
     * Never returns a view of the stored bytes, because the predictors change the result in place.
     */
    private Bytes decompress(Bytes stored, int rows, boolean mayBePadded) throws IOException {
        int length = (int) (rows * pixels.storedRowBytes(width));
        if (jpeg != null) {
            return jpeg.decode(stored, rows);
        }
        if (lerc != null) {
            return lerc.decode(stored, rows);
        }
        if (format == null) {
            Bytes copy = Bytes.allocate(length);
            stored.buffer().get(copy.array(), 0, length);
            return copy;
        }
        if (!mayBePadded || (format != BlockFormat.ZLIB && format != BlockFormat.ZSTD)) {
            return format.decode(stored, length);
        }
        format.requireReachable(stored, length);
        Bytes start = Bytes.allocate(length);
        try (InputStream in =
                format == BlockFormat.ZLIB
                        ? new InflaterInputStream(stored.stream())
                        : new ZstdInputStreamNoFinalizer(stored.stream())) {
            if (in.readNBytes(start.array(), 0, length) < length) {
                throw new IOException("it holds fewer than the expected " + length + " bytes");
            }
            // If the strip ends here, this checks its trailer.
            in.read();
        }
        return start;
    }

    /** Samples of fewer than 16 bits follow each other high bit first, in either byte order. */
    private Bytes unpack(Bytes packed, int rows, int rowSamples) {
        ElementType type = pixels.type();
        Bytes samples = Bytes.allocate(rows * rowSamples * type.width());
        try (packed) {
            int read = packed.offset();
            int written = 0;
            for (int row = 0; row < rows; row++) {
                int bits = 0;
                int bitCount = 0;
                for (int i = 0; i < rowSamples; i++, written += type.width()) {
                    for (; bitCount < pixels.bits(); bitCount += Byte.SIZE) {
                        bits = (bits << Byte.SIZE) | (packed.array()[read++] & 0xff);
                    }
                    bitCount -= pixels.bits();
                    type.putLong(
                            samples.array(),
                            written,
                            (bits >>> bitCount) & ((1 << pixels.bits()) - 1));
                }
            }
        }
        return samples;
    }
}
