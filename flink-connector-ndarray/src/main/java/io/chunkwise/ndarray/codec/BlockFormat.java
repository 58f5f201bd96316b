package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import io.airlift.compress.MalformedInputException;
import io.airlift.compress.snappy.SnappyDecompressor;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;

import java.io.IOException;
import java.util.Locale;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/** Compressed blocks whose decoded length is known beforehand. */
enum BlockFormat {
    BLOSCLZ,
    LZ4,
    SNAPPY,
    ZLIB,
    ZSTD;

    Bytes decode(Bytes block, int decodedLength) throws IOException {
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
                        case ZSTD ->
                                (int)
                                        Zstd.decompressByteArray(
                                                out,
                                                target.offset(),
                                                target.length(),
                                                in,
                                                block.offset(),
                                                block.length());
                    };
        } catch (LZ4Exception
                | MalformedInputException
                | ZstdException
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

    private static int inflate(Bytes block, Bytes target) throws DataFormatException {
        Inflater inflater = new Inflater();
        try {
            inflater.setInput(block.array(), block.offset(), block.length());
            int length = inflater.inflate(target.array(), target.offset(), target.length());
            // A full target can stop the inflater just short of the checksum.
            if (inflater.inflate(new byte[1]) > 0 || !inflater.finished()) {
                throw new DataFormatException("it does not end where it should");
            }
            return length;
        } finally {
            inflater.end();
        }
    }
}
