package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;

import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.InflaterInputStream;

/** Compressors that a library implements, each in its usual framing. */
@Internal
public enum Compression implements Codec {
    ZSTD {
        @Override
        public Bytes decode(Bytes encoded, int decodedLength) throws IOException {
            if (decodedLength != UNKNOWN) {
                return BlockFormat.ZSTD.decode(encoded, decodedLength);
            }
            try (InputStream in = new ZstdInputStreamNoFinalizer(encoded.stream())) {
                return CodecChain.drain(in, decodedLength);
            }
        }
    },

    /** RFC 1950. */
    ZLIB {
        @Override
        public Bytes decode(Bytes encoded, int decodedLength) throws IOException {
            if (decodedLength != UNKNOWN) {
                return BlockFormat.ZLIB.decode(encoded, decodedLength);
            }
            try (InputStream in = new InflaterInputStream(encoded.stream())) {
                return CodecChain.drain(in, decodedLength);
            }
        }
    },

    /** RFC 1952. */
    GZIP {
        @Override
        public Bytes decode(Bytes encoded, int decodedLength) throws IOException {
            try (InputStream in = new GZIPInputStream(encoded.stream(), 32 << 10)) {
                return CodecChain.drain(in, decodedLength);
            }
        }
    },

    /** The framing of numcodecs: the decoded length as 4 bytes, then one LZ4 block. */
    LZ4 {
        @Override
        public Bytes decode(Bytes encoded, int decodedLength) throws IOException {
            if (encoded.length() < Integer.BYTES) {
                throw new IOException("the LZ4 header is cut short");
            }
            return BlockFormat.LZ4.decode(
                    encoded.borrow(Integer.BYTES, encoded.length() - Integer.BYTES),
                    CodecChain.claimedLength(encoded.buffer().getInt(), decodedLength));
        }
    }
}
