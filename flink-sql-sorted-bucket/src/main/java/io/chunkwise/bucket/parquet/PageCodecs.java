package io.chunkwise.bucket.parquet;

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
import java.util.zip.GZIPInputStream;

/** Parquet's codecs. Its own implementations need Hadoop. */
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
                    case LZ4 -> fill(new Lz4HadoopStreams().createInputStream(in.stream()), out);
                    default -> throw new IOException("the codec " + codec + " is not supported");
                };
        if (produced != room) {
            throw new IOException("a page is corrupt: it has " + produced + " bytes, not " + room);
        }
    }

    static BytesInputCompressor snappy() {
        SnappyCompressor snappy = new SnappyCompressor();
        return new BytesInputCompressor() {
            @Override
            public BytesInput compress(BytesInput page) throws IOException {
                ByteArrayOutputStream plain = new ByteArrayOutputStream((int) page.size());
                page.writeAllTo(plain);
                byte[] out = new byte[snappy.maxCompressedLength(plain.size())];
                int length =
                        snappy.compress(plain.toByteArray(), 0, plain.size(), out, 0, out.length);
                return BytesInput.from(out, 0, length);
            }

            @Override
            public CompressionCodecName getCodecName() {
                return CompressionCodecName.SNAPPY;
            }

            @Override
            public void release() {}
        };
    }

    private static int fill(InputStream source, Bytes out) throws IOException {
        try (source) {
            return source.readNBytes(out.array(), out.offset(), out.length());
        }
    }
}
