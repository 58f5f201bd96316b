package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.codec.Compression;
import io.chunkwise.ndarray.codec.Lerc;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/**
 * Tiles or strips in LERC.
 *
 * @param outer the second compression of each blob, if any
 */
record LercTiles(Pixels pixels, int width, @Nullable Codec outer) {

    static LercTiles of(TiffDirectory directory, Pixels pixels, int width) throws IOException {
        // The tag holds LERC's version, and then the second compression.
        TiffTag tag = TiffTag.LERC_PARAMETERS;
        Codec outer =
                switch (directory.count(tag) < 2 ? 0 : (int) directory.integerAt(tag, 1)) {
                    case 0 -> null;
                    case 1 -> Compression.ZLIB;
                    case 2 -> Compression.ZSTD;
                    default -> throw directory.file().damaged("its " + tag + " is invalid");
                };
        return new LercTiles(pixels, width, outer);
    }

    /** Leaves the stored bytes open. */
    Bytes decode(Bytes stored, int rows) throws IOException {
        try (Bytes blob =
                outer == null
                        ? stored.borrow(0, stored.length())
                        : outer.decode(stored, Codec.UNKNOWN)) {
            return Lerc.decode(
                    blob,
                    new Lerc.Layout(rows, width, pixels.samplesPerTilePixel(), pixels.type()));
        }
    }
}
