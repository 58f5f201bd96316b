package io.chunkwise.ndarray.format.grib;

import java.io.IOException;
import java.util.List;

/** Reads the headers of a GRIB 1 message, which holds one field. */
final class Grib1Messages {

    private static final int INDICATOR_BYTES = 8;
    private static final int HAS_GRID = 0x80;
    private static final int HAS_BITMAP = 0x40;
    private static final int DATA_HEADER_BYTES = 12;

    /**
     * A message's length has 24 bits. For a longer message, ECMWF sets the highest bit and counts
     * in units of 120 bytes. The field for the data section's length then holds the number of bytes
     * by which that count is too large.
     */
    private static final int LONG_MESSAGE = 0x800000;

    private static final int LONG_MESSAGE_UNIT = 120;

    private Grib1Messages() {}

    static Message read(HeaderReader reader, long offset) throws IOException {
        long length = reader.read(offset, INDICATOR_BYTES).unsigned(5, 3);
        Section product = section(reader, offset + INDICATOR_BYTES);
        long next = offset + INDICATOR_BYTES + product.length();

        HorizontalGrid grid =
                new HorizontalGrid.Unsupported(
                        "the grid that its centre numbers "
                                + product.u8(7)
                                + " and does not describe");
        Scanning scanning = new Scanning(0);
        if ((product.u8(8) & HAS_GRID) != 0) {
            Section description = section(reader, next);
            next += description.length();
            scanning = Scanning.ofGrib1(description.u8(28));
            grid = Grib1Grids.read(description, scanning);
        }

        Section bitmap = (product.u8(8) & HAS_BITMAP) != 0 ? reader.read(next, 6) : null;
        int bitmapBytes = bitmap == null ? 0 : (int) bitmap.unsigned(1, 3);
        Section data = reader.read(next + bitmapBytes, DATA_HEADER_BYTES);
        long dataBytes = data.unsigned(1, 3);
        long dataStart = next + bitmapBytes - offset;
        if (length >= LONG_MESSAGE && dataBytes < LONG_MESSAGE_UNIT) {
            length = (length - LONG_MESSAGE) * LONG_MESSAGE_UNIT - dataBytes + Message.MARKER_BYTES;
            dataBytes = length - dataStart - Message.MARKER_BYTES;
        }
        reader.file().requireRange(offset, Math.max(0, length));
        if (dataBytes < DATA_HEADER_BYTES - 1
                || dataStart + dataBytes + Message.MARKER_BYTES > length) {
            throw new MalformedMessageException("its sections do not fit its length");
        }
        PackedData packed =
                new Grib1Data(
                        next,
                        bitmapBytes + dataBytes,
                        bitmapBytes,
                        bitmap != null && bitmap.u16(5) != 0,
                        data.u8(4),
                        data.u8(12),
                        (int) product.signed(27, 2));
        return new Message(
                length,
                List.of(new GribField(Grib1Products.read(product), grid, scanning, packed)));
    }

    private static Section section(HeaderReader reader, long offset) throws IOException {
        return reader.read(offset, reader.read(offset, 3).unsigned(1, 3));
    }
}
