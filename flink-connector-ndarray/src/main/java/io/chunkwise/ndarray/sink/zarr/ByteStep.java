package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fulcrumgenomics.jlibdeflate.LibdeflateCompressor;

import java.io.Serializable;
import java.util.zip.CRC32C;

/**
 * One filter, compressor or checksum on the way from a chunk's bytes to its file.
 *
 * @param level the compression level, for the methods that compress
 * @param width the bytes of an element, for the methods that look at elements
 */
@Internal
public record ByteStep(Method method, int level, int width) implements Serializable {

    static final ByteStep CHECKSUM = new ByteStep(Method.CRC32C, 0, 1);

    /** The steps that can be written. */
    public enum Method {
        DELTA("numcodecs.delta"),
        SHUFFLE("numcodecs.shuffle"),
        BLOSC_LZ4("blosc"),
        BLOSC_ZSTD("blosc"),
        ZSTD("zstd"),
        GZIP("gzip"),
        ZLIB("numcodecs.zlib"),
        LZ4("numcodecs.lz4"),
        CRC32C("crc32c");

        private final String codec;

        Method(String codec) {
            this.codec = codec;
        }
    }

    /** Returns the encoded bytes, and leaves the input open. */
    public Bytes encode(Bytes plain) {
        return switch (method) {
            case DELTA -> differences(plain);
            case SHUFFLE -> {
                Bytes shuffled = Bytes.allocate(plain.length());
                BytePlanes.split(plain, shuffled, width);
                yield shuffled;
            }
            case BLOSC_LZ4 -> BloscEncoder.encode(plain, width, BlockCompressor.LZ4, level);
            case BLOSC_ZSTD -> BloscEncoder.encode(plain, width, BlockCompressor.ZSTD, level);
            case ZSTD -> BlockCompressor.ZSTD.compress(plain, level, 0);
            case LZ4 -> {
                Bytes packed = BlockCompressor.LZ4.compress(plain, level, Integer.BYTES);
                packed.buffer().putInt(plain.length());
                yield packed;
            }
            case GZIP, ZLIB -> deflated(plain);
            case CRC32C -> withChecksum(plain);
        };
    }

    /** Fills in a codec of {@code zarr.json}, with all that decoding needs. */
    void describe(ObjectNode codec) {
        ObjectNode configuration = codec.put("name", method.codec).putObject("configuration");
        if (method == Method.ZSTD) {
            configuration.put("level", level).put("checksum", true);
        } else if (method == Method.SHUFFLE) {
            configuration.put("elementsize", width);
        } else if (method == Method.BLOSC_LZ4 || method == Method.BLOSC_ZSTD) {
            describeBlosc(configuration).put("shuffle", "shuffle").put("typesize", width);
        }
    }

    /** Fills in the {@code compressor} of a new {@code .zarray}, which is zstd, or Blosc. */
    void describeVersion2(ObjectNode compressor) {
        compressor.put("id", method.codec);
        if (method == Method.ZSTD) {
            compressor.put("level", level);
        } else {
            describeBlosc(compressor).put("shuffle", 1);
        }
    }

    private ObjectNode describeBlosc(ObjectNode configuration) {
        return configuration
                .put("cname", method == Method.BLOSC_LZ4 ? "lz4" : "zstd")
                .put("clevel", level)
                .put("blocksize", 0);
    }

    private Bytes differences(Bytes plain) {
        ElementType integers = new ElementType(ElementType.Kind.INT, width);
        Bytes differences = Bytes.allocate(plain.length());
        long previous = 0;
        for (int at = 0; at < plain.length(); at += width) {
            long value = integers.longAt(plain.array(), plain.offset() + at);
            integers.putLong(differences.array(), at, value - previous);
            previous = value;
        }
        return differences;
    }

    private Bytes deflated(Bytes plain) {
        try (LibdeflateCompressor deflate = new LibdeflateCompressor(level)) {
            byte[] in = plain.array();
            Bytes out = Bytes.allocate(Math.toIntExact(deflate.gzipCompressBound(plain.length())));
            return out.narrow(
                    0,
                    method == Method.GZIP
                            ? deflate.gzipCompress(
                                    in,
                                    plain.offset(),
                                    plain.length(),
                                    out.array(),
                                    0,
                                    out.length())
                            : deflate.zlibCompress(
                                    in,
                                    plain.offset(),
                                    plain.length(),
                                    out.array(),
                                    0,
                                    out.length()));
        }
    }

    private static Bytes withChecksum(Bytes plain) {
        CRC32C checksum = new CRC32C();
        checksum.update(plain.buffer());
        Bytes checked = Bytes.allocate(plain.length() + Integer.BYTES);
        checked.buffer().put(plain.buffer()).putInt((int) checksum.getValue());
        return checked;
    }
}
