package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.Semaphore;

/** Codecs applied one after another, with every length checked that can be known. */
@Internal
public final class CodecChain {

    /** A chunk of this size fills a core's cache, which it loses if another takes the core. */
    private static final int LARGE_BYTES = 1 << 20;

    /**
     * Readers have many threads, to wait for storage. Only one for each core decodes a large chunk.
     */
    private static final Semaphore CORES =
            new Semaphore(Runtime.getRuntime().availableProcessors(), /* fair= */ true);

    private final List<Codec> codecs;

    /** The input length of each codec when encoding, and then the last one's output length. */
    private final int[] lengths;

    /**
     * @param codecs in the order in which they encode
     * @param decodedLength the length of the final result, or {@link Codec#UNKNOWN}
     */
    public CodecChain(List<Codec> codecs, int decodedLength) throws IOException {
        this.codecs = List.copyOf(codecs);
        this.lengths = new int[codecs.size() + 1];
        lengths[0] = decodedLength;
        for (int i = 0; i < codecs.size(); i++) {
            long encoded =
                    lengths[i] == Codec.UNKNOWN
                            ? Codec.UNKNOWN
                            : codecs.get(i).encodedLength(lengths[i]);
            if (encoded > Bytes.MAX_LENGTH) {
                throw new IOException("a filter widens a chunk to " + encoded + " bytes");
            }
            lengths[i + 1] = (int) encoded;
        }
    }

    /** The length of the stored bytes, or {@link Codec#UNKNOWN}. */
    public int encodedLength() {
        return lengths[codecs.size()];
    }

    /** Takes ownership of the stored bytes. No more than two buffers are held at once. */
    public Bytes decode(Bytes stored) throws IOException {
        if (codecs.isEmpty() || lengths[0] < LARGE_BYTES) {
            return applyCodecs(stored);
        }
        // The wait is short, because a codec never waits for anything.
        CORES.acquireUninterruptibly();
        try {
            return applyCodecs(stored);
        } finally {
            CORES.release();
        }
    }

    private Bytes applyCodecs(Bytes stored) throws IOException {
        Bytes bytes = stored;
        for (int i = codecs.size() - 1; i >= 0; i--) {
            try (Bytes input = bytes) {
                checkLength(input.length(), lengths[i + 1]);
                bytes = codecs.get(i).decode(input, lengths[i]);
            }
        }
        checkLength(bytes.length(), lengths[0]);
        return bytes;
    }

    /** Returns a length that a header claims, after checking that it is safe to allocate. */
    static int claimedLength(long claimed, int expected) throws IOException {
        checkLength(claimed, expected);
        if (expected == Codec.UNKNOWN && (claimed < 0 || claimed > Limits.MAX_UNSIZED_BYTES)) {
            throw new IOException(
                    "it decodes to more than the limit of " + Limits.MAX_UNSIZED_BYTES + " bytes");
        }
        return (int) claimed;
    }

    /** Reads a decompressing stream to its end, which also makes the stream check its trailer. */
    static Bytes drain(InputStream decoded, int expected) throws IOException {
        if (expected == Codec.UNKNOWN) {
            byte[] all = decoded.readNBytes(Limits.MAX_UNSIZED_BYTES + 1);
            claimedLength(all.length, expected);
            return Bytes.wrap(all);
        }
        Bytes bytes = Bytes.allocate(expected);
        checkLength(decoded.readNBytes(bytes.array(), 0, expected), expected);
        if (decoded.read() >= 0) {
            throw new IOException("it holds more than the expected " + expected + " bytes");
        }
        return bytes;
    }

    static void checkLength(long actual, int expected) throws IOException {
        if (expected != Codec.UNKNOWN && actual != expected) {
            throw new IOException(
                    "it holds " + actual + " bytes where " + expected + " are expected");
        }
    }
}
