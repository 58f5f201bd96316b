package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import java.util.zip.DataFormatException;

/**
 * Blosc's own LZ77 format. A control byte below 32 starts a run of literals; otherwise its top
 * three bits are a match's length and its low five the high bits of the match's distance.
 */
final class BloscLz {

    private static final int LOW_BITS = 31;
    private static final int LONG_MATCH = 7;
    private static final int FAR_MATCH = 8191;

    private final Bytes block;
    private int position;

    private BloscLz(Bytes block) {
        this.block = block;
    }

    /** Returns the number of bytes written. */
    static int decompress(Bytes block, Bytes target) throws DataFormatException {
        return new BloscLz(block).decompressInto(target);
    }

    private int decompressInto(Bytes target) throws DataFormatException {
        byte[] out = target.array();
        int written = 0;
        while (position < block.length()) {
            // The first control byte's top bits hold the format version.
            int control = position == 0 ? next() & LOW_BITS : next();
            int at = target.offset() + written;
            long length;
            if (control <= LOW_BITS) {
                length = control + 1L;
                require(length <= block.length() - position && length <= target.length() - written);
                System.arraycopy(block.array(), block.offset() + position, out, at, (int) length);
                position += (int) length;
            } else {
                length = matchLength(control);
                int distance = matchDistance(control);
                require(distance <= written && length <= target.length() - written);
                // Byte by byte, since a match may overlap its own output.
                for (int i = 0; i < length; i++) {
                    out[at + i] = out[at + i - distance];
                }
            }
            written += (int) length;
        }
        return written;
    }

    private long matchLength(int control) throws DataFormatException {
        long length = control >> 5;
        for (boolean more = length == LONG_MATCH; more; ) {
            int extra = next();
            length += extra;
            more = extra == 0xff;
        }
        return length + 2;
    }

    private int matchDistance(int control) throws DataFormatException {
        int distance = ((control & LOW_BITS) << 8) | next();
        if (distance == FAR_MATCH) {
            distance += (next() << 8) | next();
        }
        return distance + 1;
    }

    private int next() throws DataFormatException {
        require(position < block.length());
        return block.array()[block.offset() + position++] & 0xff;
    }

    private void require(boolean inBounds) throws DataFormatException {
        if (!inBounds) {
            throw new DataFormatException("out of bounds at byte " + position);
        }
    }
}
