package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;

import com.fulcrumgenomics.jlibdeflate.LibdeflateDecompressor;
import com.fulcrumgenomics.jlibdeflate.LibdeflateException;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import io.airlift.compress.MalformedInputException;
import io.airlift.compress.snappy.SnappyDecompressor;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;

import java.io.IOException;
import java.util.Locale;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.zip.DataFormatException;

/**
 * Compressed blocks whose decoded length is known beforehand. In this package, a <i>block</i> is a
 * compressor's unit of bytes, and not a block of the grid.
 */
@Internal
public enum BlockFormat {
    BLOSCLZ(256),
    LZ4(256),
    SNAPPY(32),
    ZLIB(1032),
    ZSTD(1 << 15),
    LZW(4096),
    PACKBITS(64);

    private static final BlockingQueue<ZstdDecompressCtx> ZSTD_CONTEXTS =
            new ArrayBlockingQueue<>(2 * Runtime.getRuntime().availableProcessors());

    /** The most bytes that one byte can stand for. */
    private final int greatestRatio;

    BlockFormat(int greatestRatio) {
        this.greatestRatio = greatestRatio;
    }

    /** Refuses, before anything is allocated, a length that only damaged metadata can claim. */
    public void requireReachable(Bytes block, int decodedLength) throws IOException {
        if (decodedLength > (long) greatestRatio * block.length()) {
            throw new IOException(
                    "its " + block.length() + " bytes cannot hold the expected " + decodedLength);
        }
    }

    /** Decodes into a new buffer. The caller still closes the block. */
    public Bytes decode(Bytes block, int decodedLength) throws IOException {
        requireReachable(block, decodedLength);
        Bytes decoded = Bytes.allocate(decodedLength);
        decodeInto(block, decoded);
        return decoded;
    }

    /** Fills the target exactly, or fails. */
    void decodeInto(Bytes block, Bytes target) throws IOException {
        byte[] in = block.array();
        byte[] out = target.array();
        int length;
        try {
            length =
                    switch (this) {
                        case BLOSCLZ -> BloscLz.decompress(block, target);
                        case LZ4 ->
                                LZ4Factory.fastestInstance()
                                        .safeDecompressor()
                                        .decompress(
                                                in,
                                                block.offset(),
                                                block.length(),
                                                out,
                                                target.offset(),
                                                target.length());
                        case SNAPPY ->
                                new SnappyDecompressor()
                                        .decompress(
                                                in,
                                                block.offset(),
                                                block.length(),
                                                out,
                                                target.offset(),
                                                target.length());
                        case ZLIB -> inflate(block, target);
                        case ZSTD -> unzstd(block, target);
                        case LZW -> Lzw.decompress(block, target);
                        case PACKBITS -> PackBits.decompress(block, target);
                    };
        } catch (LZ4Exception
                | MalformedInputException
                | ZstdException
                | LibdeflateException
                | DataFormatException
                | IllegalArgumentException e) {
            throw new IOException(
                    "the "
                            + name().toLowerCase(Locale.ROOT)
                            + " data is damaged ("
                            + e.getMessage()
                            + ")",
                    e);
        }
        CodecChain.checkLength(length, target.length());
    }

    private static int inflate(Bytes block, Bytes target) {
        // A decompressor is one small allocation, so none is kept.
        try (LibdeflateDecompressor decompressor = new LibdeflateDecompressor()) {
            return decompressor
                    .zlibDecompressEx(
                            block.array(),
                            block.offset(),
                            block.length(),
                            target.array(),
                            target.offset(),
                            target.length())
                    .outputBytesProduced();
        }
    }

    private static int unzstd(Bytes block, Bytes target) {
        ZstdDecompressCtx idle = ZSTD_CONTEXTS.poll();
        ZstdDecompressCtx context = idle != null ? idle : new ZstdDecompressCtx();
        try {
            return context.decompressByteArray(
                    target.array(),
                    target.offset(),
                    target.length(),
                    block.array(),
                    block.offset(),
                    block.length());
        } finally {
            if (!ZSTD_CONTEXTS.offer(context)) {
                context.close();
            }
        }
    }
}
