package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import java.util.Arrays;

/**
 * TIFF's PackBits: a signed count is followed either by literal bytes or by one byte that repeats.
 */
final class PackBits {

    private PackBits() {}

    /** Stops when the target is full, and returns the number of bytes written. */
    static int decompress(Bytes block, Bytes target) {
        byte[] in = block.array();
        int read = block.offset();
        int readEnd = read + block.length();
        int written = target.offset();
        int writeEnd = written + target.length();
        while (written < writeEnd && readEnd - read > 1) {
            byte header = in[read++];
            int count = Math.min(Math.abs(header) + 1, writeEnd - written);
            if (header >= 0) {
                count = Math.min(count, readEnd - read);
                System.arraycopy(in, read, target.array(), written, count);
                read += count;
                written += count;
            } else if (header != Byte.MIN_VALUE) {
                Arrays.fill(target.array(), written, written + count, in[read++]);
                written += count;
            }
        }
        return written - target.offset();
    }
}
