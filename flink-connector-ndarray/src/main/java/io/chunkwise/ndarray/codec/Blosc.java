package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * The Blosc 1 container: a 16-byte header, the offset of each block, and blocks that are shuffled
 * and compressed one by one. The header says how, so no configuration is needed.
 */
@Internal
public final class Blosc implements Codec {

    public static final int HEADER_BYTES = 16;
    private static final int NEWEST_VERSION = 2;
    public static final int BYTE_SHUFFLE = 0x01;
    public static final int STORED = 0x02;
    private static final int BIT_SHUFFLE = 0x04;
    public static final int UNSPLIT = 0x10;
    private static final int WIDEST_SPLIT_TYPE = 16;
    private static final int SHORTEST_SPLIT = 128;

    /** Indexed by the code in the top three bits of the flags. LZ4HC writes LZ4's format. */
    private static final List<BlockFormat> FORMATS =
            List.of(
                    BlockFormat.BLOSCLZ,
                    BlockFormat.LZ4,
                    BlockFormat.SNAPPY,
                    BlockFormat.ZLIB,
                    BlockFormat.ZSTD);

    @Override
    public Bytes decode(Bytes encoded, int decodedLength) throws IOException {
        require(encoded.length() >= HEADER_BYTES, "header is cut short");
        ByteBuffer header = encoded.buffer();
        int version = header.get(0) & 0xff;
        require(
                version >= 1 && version <= NEWEST_VERSION,
                "header has the unknown version " + version);
        int flags = header.get(2) & 0xff;
        int width = header.get(3) & 0xff;
        int blockLength = header.getInt(8);
        int storedLength = header.getInt(12);
        require(
                storedLength >= HEADER_BYTES && storedLength <= encoded.length(),
                "data is truncated: it has " + encoded.length() + " of " + storedLength + " bytes");
        int length = CodecChain.claimedLength(header.getInt(4), decodedLength);
        if ((flags & STORED) != 0) {
            CodecChain.checkLength(storedLength - HEADER_BYTES, length);
            return encoded.narrow(HEADER_BYTES, length);
        }
        require(width > 0 && blockLength > 0 && flags >> 5 < FORMATS.size(), "header is damaged");
        int blocks = (int) ((length + (long) blockLength - 1) / blockLength);
        require(blocks <= (storedLength - HEADER_BYTES) / Integer.BYTES, "block table is damaged");

        Bytes decoded = Bytes.allocate(length);
        try (Bytes scratch = Bytes.allocate(Math.min(blockLength, length))) {
            for (int i = 0; i < blocks; i++) {
                Bytes block =
                        decoded.borrow(
                                i * blockLength, Math.min(blockLength, length - i * blockLength));
                boolean split =
                        (flags & UNSPLIT) == 0
                                && block.length() == blockLength
                                && width <= WIDEST_SPLIT_TYPE
                                && blockLength / width >= SHORTEST_SPLIT;
                boolean byBytes = (flags & BYTE_SHUFFLE) != 0 && width > 1;
                boolean byBits =
                        (flags & BIT_SHUFFLE) != 0
                                && block.length() >= width
                                && block.length() / width % Byte.SIZE == 0;
                Bytes target = byBytes || byBits ? scratch.borrow(0, block.length()) : block;
                int start = header.getInt(HEADER_BYTES + i * Integer.BYTES);
                decompress(encoded, start, split ? width : 1, FORMATS.get(flags >> 5), target);
                if (byBytes) {
                    Shuffle.unshuffleBytes(target, block, width);
                } else if (byBits) {
                    Shuffle.unshuffleBits(target, block, width);
                }
            }
        }
        return decoded;
    }

    /**
     * A block is a series of streams of one decoded length, each preceded by its compressed length.
     */
    private static void decompress(
            Bytes encoded, int start, int streams, BlockFormat format, Bytes target)
            throws IOException {
        require(target.length() % streams == 0, "block size is damaged");
        int length = target.length() / streams;
        ByteBuffer buffer = encoded.buffer();
        int at = start;
        for (int i = 0; i < streams; i++) {
            require(
                    at >= HEADER_BYTES && at <= encoded.length() - Integer.BYTES,
                    "block offset is damaged");
            int compressed = buffer.getInt(at);
            at += Integer.BYTES;
            require(
                    compressed >= 0 && compressed <= encoded.length() - at,
                    "block length is damaged");
            if (compressed == length) {
                buffer.get(at, target.array(), target.offset() + i * length, length);
            } else {
                format.decodeInto(
                        encoded.borrow(at, compressed), target.borrow(i * length, length));
            }
            at += compressed;
        }
    }

    private static void require(boolean condition, String problem) throws IOException {
        if (!condition) {
            throw new IOException("the Blosc " + problem);
        }
    }
}
