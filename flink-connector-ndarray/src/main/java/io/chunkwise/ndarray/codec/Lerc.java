package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * Esri's Limited Error Raster Compression, in the versions 2.2 to 2.4 that libtiff writes. A blob
 * has a header, a mask of valid pixels, and their values: as they are, in {@link LercHuffman
 * Huffman codes}, or in small tiles of a base and {@link LercIntegers packed} multiples of the
 * allowed error.
 */
@Internal
public final class Lerc {

    private static final byte[] MAGIC = "Lerc2 ".getBytes(ISO_8859_1);
    private static final int OLDEST_VERSION = 2;
    private static final int NEWEST_VERSION = 4;
    private static final int CHECKSUMMED_FROM = 14;
    private static final int LARGEST_TILE = 32;

    /** The element types, indexed by their numbers in a header. */
    private static final List<ElementType> TYPES =
            List.of(
                    new ElementType(ElementType.Kind.INT, 1),
                    new ElementType(ElementType.Kind.UINT, 1),
                    new ElementType(ElementType.Kind.INT, 2),
                    new ElementType(ElementType.Kind.UINT, 2),
                    new ElementType(ElementType.Kind.INT, 4),
                    new ElementType(ElementType.Kind.UINT, 4),
                    new ElementType(ElementType.Kind.FLOAT, 4),
                    new ElementType(ElementType.Kind.FLOAT, 8));

    /** For each type, the narrower ones in which a tile may store its base. */
    private static final int[][] BASE_TYPES = {
        {0}, {1}, {2, 1, 0}, {3, 1}, {4, 3, 2, 1}, {5, 3, 1}, {6, 2, 1}, {7, 6, 4, 2}
    };

    private static final int RAW_TILE = 0;
    private static final int PACKED_TILE = 1;
    private static final int ZERO_TILE = 2;
    private static final int HUFFMAN_DIFFERENCES = 1;

    private final ByteBuffer in;
    private final int version;
    private final int rows;
    private final int columns;
    private final int depth;
    private final int validPixels;
    private final int tileSize;
    private final int typeNumber;
    private final ElementType type;
    private final double allowedError;
    private final double minimum;
    private final double maximum;
    private final BitSet valid = new BitSet();

    /**
     * What a blob must hold.
     *
     * @param bands the number of bands. If they hold bytes, libtiff may store the last one, an
     *     alpha band, as the mask.
     */
    public record Layout(int rows, int columns, int bands, ElementType type) {}

    private Lerc(Bytes blob) throws IOException {
        in = blob.buffer();
        byte[] magic = new byte[MAGIC.length];
        in.get(magic);
        require(Arrays.equals(magic, MAGIC), "it has no LERC 2 header");
        version = in.getInt();
        if (version < OLDEST_VERSION || version > NEWEST_VERSION) {
            throw new IOException("LERC 2." + version + " is not supported");
        }
        int checksum = version >= 3 ? in.getInt() : 0;
        rows = in.getInt();
        columns = in.getInt();
        depth = version >= 4 ? in.getInt() : 1;
        validPixels = in.getInt();
        tileSize = in.getInt();
        int length = in.getInt();
        typeNumber = in.getInt();
        allowedError = in.getDouble();
        minimum = in.getDouble();
        maximum = in.getDouble();
        require(length >= in.position() && length <= blob.length(), "it is cut short");
        require(
                version < 3
                        || Fletcher32Check.matches(
                                blob.borrow(CHECKSUMMED_FROM, length - CHECKSUMMED_FROM), checksum),
                "its checksum does not match");
        require(
                typeNumber >= 0
                        && typeNumber < TYPES.size()
                        && tileSize > 0
                        && tileSize <= LARGEST_TILE,
                "its header is invalid");
        type = TYPES.get(typeNumber);
    }

    /**
     * Rows of little-endian pixels. As in libtiff, a pixel that is not valid is NaN for floats, and
     * 0 for integers.
     */
    public static Bytes decode(Bytes blob, Layout layout) throws IOException {
        try {
            return new Lerc(blob).decode(layout);
        } catch (BufferUnderflowException | IndexOutOfBoundsException e) {
            throw new IOException("the LERC data is damaged (it is cut short)", e);
        }
    }

    private Bytes decode(Layout layout) throws IOException {
        boolean maskIsAlpha = type.width() == 1 && depth > 0 && depth == layout.bands() - 1;
        require(
                rows == layout.rows()
                        && columns == layout.columns()
                        && (depth == layout.bands() || maskIsAlpha)
                        && type.equals(layout.type()),
                "its shape or type is not the image's");
        readMask();
        Bytes decoded = Bytes.allocate(rows * columns * layout.bands() * type.width());
        Pixels pixels = new Pixels(decoded.array(), layout.bands());
        for (int pixel = 0; pixel < rows * columns; pixel++) {
            for (int band = 0; band < depth; band++) {
                // Casting NaN to an integer gives 0.
                pixels.set(pixel, band, valid.get(pixel) ? minimum : Double.NaN);
            }
            if (maskIsAlpha) {
                pixels.set(pixel, depth, valid.get(pixel) ? 0xff : 0);
            }
        }
        if (validPixels > 0 && minimum != maximum) {
            readValues(pixels);
        }
        return decoded;
    }

    /**
     * Reads the run-length coded mask. A positive count is followed by that many bytes, and a
     * negative count by one byte that repeats.
     */
    private void readMask() throws IOException {
        int pixels = rows * columns;
        int length = in.getInt();
        if (length == 0) {
            require(validPixels == 0 || validPixels == pixels, "it has no mask");
            valid.set(0, validPixels);
            return;
        }
        int pixel = 0;
        for (int count = in.getShort(); count != Short.MIN_VALUE; count = in.getShort()) {
            require(pixel + (Math.abs(count) - 1L) * Byte.SIZE < pixels, "its mask is too long");
            int bits = count > 0 ? 0 : in.get();
            for (int i = 0; i < Math.abs(count); i++) {
                bits = count > 0 ? in.get() : bits;
                for (int bit = 0x80; bit > 0; bit >>>= 1, pixel++) {
                    valid.set(pixel, pixel < pixels && (bits & bit) != 0);
                }
            }
        }
    }

    private void readValues(Pixels pixels) throws IOException {
        double[] minima = {minimum};
        double[] maxima = {maximum};
        if (version >= 4) {
            minima = numbers(depth);
            maxima = numbers(depth);
        }
        if (Arrays.equals(minima, maxima)) {
            for (int pixel = valid.nextSetBit(0); pixel >= 0; pixel = valid.nextSetBit(pixel + 1)) {
                pixels.setAll(pixel, minima);
            }
        } else if (in.get() != 0) {
            valid.stream().forEach(pixel -> pixels.setAll(pixel, numbers(depth)));
        } else {
            // Only lossless bytes may be in Huffman codes.
            int mode = type.width() == 1 && allowedError == 0.5 ? in.get() : 0;
            if (mode == 0) {
                readTiles(pixels, maxima);
            } else {
                readHuffman(pixels, mode == HUFFMAN_DIFFERENCES);
            }
        }
    }

    private void readTiles(Pixels pixels, double[] maxima) throws IOException {
        int[] tile = new int[tileSize * tileSize];
        for (int top = 0; top < rows; top += tileSize) {
            for (int left = 0; left < columns; left += tileSize) {
                int count = 0;
                for (int row = top; row < Math.min(rows, top + tileSize); row++) {
                    for (int column = left; column < Math.min(columns, left + tileSize); column++) {
                        tile[count] = row * columns + column;
                        count += valid.get(tile[count]) ? 1 : 0;
                    }
                }
                for (int band = 0; band < depth; band++) {
                    readTile(pixels, Arrays.copyOf(tile, count), band, maxima[band]);
                }
            }
        }
    }

    /**
     * @param tile the numbers of the tile's valid pixels
     */
    private void readTile(Pixels pixels, int[] tile, int band, double greatest) throws IOException {
        int flags = in.get() & 0xff;
        int kind = flags & 3;
        double base =
                kind == RAW_TILE || kind == ZERO_TILE
                        ? 0
                        : number(TYPES.get(BASE_TYPES[typeNumber][flags >>> 6]));
        int[] steps = kind == PACKED_TILE ? LercIntegers.read(in, version, tile.length) : null;
        for (int i = 0; i < tile.length; i++) {
            double value = kind == RAW_TILE ? number(type) : base;
            if (steps != null) {
                value = Math.min(greatest, base + steps[i] * (2 * allowedError));
            }
            pixels.set(tile[i], band, value);
        }
    }

    /** Differences are from the pixel to the left, or else from the one above, band by band. */
    private void readHuffman(Pixels pixels, boolean differences) throws IOException {
        LercHuffman codes = new LercHuffman(in, version);
        int bias = type.kind() == ElementType.Kind.INT ? 128 : 0;
        for (int band = 0; band < (differences ? depth : 1); band++) {
            int previous = 0;
            for (int pixel = valid.nextSetBit(0); pixel >= 0; pixel = valid.nextSetBit(pixel + 1)) {
                if (!differences) {
                    for (int each = 0; each < depth; each++) {
                        pixels.set(pixel, each, codes.next() - bias);
                    }
                    continue;
                }
                boolean hasLeft = pixel % columns > 0 && valid.get(pixel - 1);
                if (!hasLeft && pixel >= columns && valid.get(pixel - columns)) {
                    previous = pixels.byteAt(pixel - columns, band);
                }
                previous = (byte) (previous + codes.next() - bias);
                pixels.set(pixel, band, previous);
            }
        }
    }

    private double[] numbers(int count) {
        double[] numbers = new double[count];
        Arrays.setAll(numbers, i -> number(type));
        return numbers;
    }

    private double number(ElementType of) {
        byte[] bytes = new byte[of.width()];
        in.get(bytes);
        return of.doubleAt(bytes, 0);
    }

    static void require(boolean condition, String problem) throws IOException {
        if (!condition) {
            throw new IOException("the LERC data is damaged (" + problem + ")");
        }
    }

    /** The decoded image, with its bands interleaved. */
    private final class Pixels {

        private final byte[] data;
        private final int bands;

        Pixels(byte[] data, int bands) {
            this.data = data;
            this.bands = bands;
        }

        void set(int pixel, int band, double value) {
            type.putDouble(data, (pixel * bands + band) * type.width(), value);
        }

        void setAll(int pixel, double[] values) {
            for (int band = 0; band < values.length; band++) {
                set(pixel, band, values[band]);
            }
        }

        int byteAt(int pixel, int band) {
            return data[pixel * bands + band];
        }
    }
}
