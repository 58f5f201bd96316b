package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import java.io.IOException;

/** TIFF's LZW: codes of 9 to 12 bits, high bit first, that widen one code early. */
final class Lzw {

    private static final int CLEAR = 256;
    private static final int END = 257;
    private static final int FIRST_FREE = 258;
    private static final int NARROWEST = 9;
    private static final int WIDEST = 12;

    private Lzw() {}

    /** Stops when the target is full, and returns the number of bytes written. */
    static int decompress(Bytes block, Bytes target) throws IOException {
        byte[] in = block.array();
        byte[] out = target.array();
        int read = block.offset();
        int readEnd = read + block.length();
        int written = target.offset();
        int writeEnd = written + target.length();
        // Every string of the table has been written before, so it is a stretch of the output.
        int[] starts = new int[1 << WIDEST];
        int[] lengths = new int[1 << WIDEST];
        int free = FIRST_FREE;
        int width = NARROWEST;
        int previousLength = 0;
        int bits = 0;
        int bitCount = 0;
        while (written < writeEnd) {
            while (bitCount < width && read < readEnd) {
                bits = (bits << Byte.SIZE) | (in[read++] & 0xff);
                bitCount += Byte.SIZE;
            }
            bitCount -= width;
            int code = bitCount < 0 ? END : (bits >>> bitCount) & ((1 << width) - 1);
            if (code == END) {
                break;
            }
            if (code == CLEAR) {
                free = FIRST_FREE;
                width = NARROWEST;
                previousLength = 0;
                continue;
            }
            if (previousLength > 0 && free < starts.length) {
                starts[free] = written - previousLength;
                lengths[free++] = previousLength + 1;
                width += free == (1 << width) - 1 && width < WIDEST ? 1 : 0;
            }
            if (code < CLEAR) {
                out[written++] = (byte) code;
                previousLength = 1;
            } else if (code < free) {
                previousLength = Math.min(lengths[code], writeEnd - written);
                // Byte by byte, as the newest string ends in its own first byte.
                for (int i = 0, start = starts[code]; i < previousLength; i++) {
                    out[written++] = out[start + i];
                }
            } else {
                throw new IOException("the LZW data is damaged (code " + code + " is not defined)");
            }
        }
        return written - target.offset();
    }
}
