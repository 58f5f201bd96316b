package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Makes big-endian elements of 2, 4 or 8 bytes little-endian. */
@Internal
public record ByteSwap(int width) implements Codec {

    @Override
    public Bytes decode(Bytes encoded, int decodedLength) {
        Bytes decoded = Bytes.allocate(encoded.length());
        ByteBuffer from = encoded.buffer().order(ByteOrder.BIG_ENDIAN);
        ByteBuffer to = decoded.buffer();
        switch (width) {
            case Short.BYTES -> to.asShortBuffer().put(from.asShortBuffer());
            case Integer.BYTES -> to.asIntBuffer().put(from.asIntBuffer());
            case Long.BYTES -> to.asLongBuffer().put(from.asLongBuffer());
            default -> throw new IllegalStateException("No byte order for a width of " + width);
        }
        return decoded;
    }

    @Override
    public long encodedLength(int decodedLength) {
        return decodedLength;
    }
}
