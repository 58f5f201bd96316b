package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.zip.CRC32C;

/** Verifies and removes a little-endian CRC-32C at the end. */
@Internal
public final class Crc32cCheck implements Codec {

    @Override
    public Bytes decode(Bytes encoded, int decodedLength) throws IOException {
        int length = encoded.length() - Integer.BYTES;
        if (length < 0) {
            throw new IOException("it is too short to hold its crc32c checksum");
        }
        CRC32C checksum = new CRC32C();
        checksum.update(encoded.array(), encoded.offset(), length);
        if ((int) checksum.getValue() != encoded.buffer().getInt(length)) {
            throw new IOException("its crc32c checksum does not match");
        }
        return encoded.narrow(0, length);
    }

    @Override
    public long encodedLength(int decodedLength) {
        return (long) decodedLength + Integer.BYTES;
    }
}
