package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.Blosc;

import java.nio.ByteBuffer;

import static io.chunkwise.ndarray.codec.Blosc.BYTE_SHUFFLE;
import static io.chunkwise.ndarray.codec.Blosc.HEADER_BYTES;
import static io.chunkwise.ndarray.codec.Blosc.STORED;
import static io.chunkwise.ndarray.codec.Blosc.UNSPLIT;

/**
 * Writes the container that {@link Blosc} reads. The container's header names its compressor and
 * shuffle, so a chunk is readable even in an array whose metadata names others.
 */
final class BloscEncoder {

    private static final int VERSION = 2;
    private static final int COMPRESSOR_VERSION = 1;

    private static final int LZ4 = 1 << 5;
    private static final int ZSTD = 4 << 5;
    private static final int WIDEST_ELEMENT = 255;

    /** Small enough to stay in a core's cache between shuffling and compressing. */
    private static final int BLOCK_BYTES = 128 << 10;

    private BloscEncoder() {}

    static Bytes encode(Bytes plain, int elementWidth, BlockCompressor compressor, int level) {
        int length = plain.length();
        int width = elementWidth > WIDEST_ELEMENT ? 1 : elementWidth;
        int blockLength = Math.max(1, Math.min(length, BLOCK_BYTES / width * width));
        int blocks = (length + blockLength - 1) / blockLength;
        int bound = compressor.bound(blockLength);
        Bytes packed = Bytes.allocate(HEADER_BYTES + 2 * Integer.BYTES * blocks + length + bound);
        ByteBuffer out = packed.buffer().position(HEADER_BYTES + Integer.BYTES * blocks);
        try (Bytes scratch = Bytes.allocate(blockLength)) {
            for (int i = 0; i < blocks; i++) {
                int size = Math.min(blockLength, length - i * blockLength);
                Bytes block = scratch.borrow(0, size);
                BytePlanes.split(plain.borrow(i * blockLength, size), block, width);
                out.putInt(HEADER_BYTES + i * Integer.BYTES, out.position());
                int start = out.position() + Integer.BYTES;
                int compressed = compressor.compressInto(block, level, packed.borrow(start, bound));
                if (compressed < size) {
                    out.putInt(compressed).position(start + compressed);
                } else {
                    out.putInt(size).put(block.buffer());
                }
            }
        }
        int flags = BYTE_SHUFFLE | UNSPLIT | (compressor == BlockCompressor.LZ4 ? LZ4 : ZSTD);
        if (out.position() >= HEADER_BYTES + length) {
            flags |= STORED;
            out.position(HEADER_BYTES).put(plain.buffer());
        }
        int total = out.position();
        out.rewind()
                .put(new byte[] {VERSION, COMPRESSOR_VERSION, (byte) flags, (byte) width})
                .putInt(length)
                .putInt(blockLength)
                .putInt(total);
        return packed.narrow(0, total);
    }
}
