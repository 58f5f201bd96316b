package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;

import java.io.IOException;

/** One step between a chunk's stored bytes and its cells. Thread-safe. */
@Internal
public interface Codec {

    /** A length that only the data itself can tell. */
    int UNKNOWN = -1;

    /**
     * Decodes without changing the input.
     *
     * @param encoded the input, which the caller closes afterwards; a result that is part of the
     *     input must be {@link Bytes#narrow narrowed} from it
     * @param decodedLength the length that the result must have, or {@link #UNKNOWN}
     */
    Bytes decode(Bytes encoded, int decodedLength) throws IOException;

    /** The length that this many bytes have once encoded, or {@link #UNKNOWN}. */
    default long encodedLength(int decodedLength) {
        return UNKNOWN;
    }
}
