package io.chunkwise.bucket.parquet;

import io.chunkwise.bucket.ParquetCompression;
import io.chunkwise.core.memory.Bytes;

import com.github.luben.zstd.Zstd;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.lz4.Lz4HadoopStreams;
import io.airlift.compress.snappy.SnappyCompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** Parquet's codecs. The Parquet library's own implementations need Hadoop. */
final class PageCodecs {

    private PageCodecs() {}

    /** Fills the output, or fails. */
    static void decompress(CompressionCodecName codec, Bytes in, Bytes out) throws IOException {
        byte[] from = in.array();
        int start = in.offset();
        int length = in.length();
        byte[] to = out.array();
        int at = out.offset();
        int room = out.length();
        long produced =
                switch (codec) {
                    case UNCOMPRESSED -> fill(in.stream(), out);
                    case SNAPPY ->
                            new SnappyDecompressor().decompress(from, start, length, to, at, room);
                    case LZ4_RAW ->
                            new Lz4Decompressor().decompress(from, start, length, to, at, room);
                    case ZSTD -> Zstd.decompressByteArray(to, at, room, from, start, length);
                    case GZIP -> fill(new GZIPInputStream(in.stream(), 8192), out);
                    case LZ4 ->
                            hasHadoopFrames(in, room)
                                    ? fill(
                                            new Lz4HadoopStreams().createInputStream(in.stream()),
                                            out)
                                    : new Lz4Decompressor()
                                            .decompress(from, start, length, to, at, room);
                    default -> throw new IOException("the codec " + codec + " is not supported");
                };
        if (produced != room) {
            throw new IOException("a page is corrupt: it has " + produced + " bytes, not " + room);
        }
    }

    static CompressionCodecName nameOf(ParquetCompression compression) {
        return compression == ParquetCompression.NONE
                ? CompressionCodecName.UNCOMPRESSED
                : CompressionCodecName.valueOf(compression.name());
    }

    static BytesInputCompressor compressor(ParquetCompression compression) {
        SnappyCompressor snappy = new SnappyCompressor();
        return new BytesInputCompressor() {
            @Override
            public BytesInput compress(BytesInput page) throws IOException {
                ByteArrayOutputStream bytes = new ByteArrayOutputStream((int) page.size());
                try (OutputStream out =
                        compression == ParquetCompression.GZIP
                                ? new GZIPOutputStream(bytes)
                                : bytes) {
                    page.writeAllTo(out);
                }
                return switch (compression) {
                    case NONE, GZIP -> BytesInput.from(bytes.toByteArray());
                    case ZSTD -> BytesInput.from(Zstd.compress(bytes.toByteArray()));
                    case SNAPPY -> {
                        byte[] out = new byte[snappy.maxCompressedLength(bytes.size())];
                        yield BytesInput.from(
                                out,
                                0,
                                snappy.compress(
                                        bytes.toByteArray(), 0, bytes.size(), out, 0, out.length));
                    }
                };
            }

            @Override
            public CompressionCodecName getCodecName() {
                return nameOf(compression);
            }

            @Override
            public void release() {}
        };
    }

    /**
     * Under the name LZ4, Java writers store Hadoop's frames and early C++ writers a bare block. A
     * frame opens with its plain length and its first block's stored length. A bare block opens
     * with a count of literals in its top four bits, which would make that plain length 256 MiB or
     * more.
     */
    private static boolean hasHadoopFrames(Bytes in, int plainLength) {
        return in.length() >= 2 * Integer.BYTES
                && Integer.compareUnsigned(
                                ByteBuffer.wrap(in.array()).getInt(in.offset()), plainLength)
                        <= 0;
    }

    private static int fill(InputStream source, Bytes out) throws IOException {
        try (source) {
            return source.readNBytes(out.array(), out.offset(), out.length());
        }
    }
}
