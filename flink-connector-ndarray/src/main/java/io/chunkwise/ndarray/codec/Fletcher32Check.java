package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;

import java.io.IOException;

/** HDF5's checksum: Fletcher's sums of big-endian 16-bit words, after the data. */
@Internal
public final class Fletcher32Check implements Codec {

    private static final int MODULUS = 0xffff;

    @Override
    public Bytes decode(Bytes encoded, int decodedLength) throws IOException {
        int length = encoded.length() - Integer.BYTES;
        if (length < 0) {
            throw new IOException("it is too short for its Fletcher checksum");
        }
        byte[] data = encoded.array();
        long sum = 0;
        long sumOfSums = 0;
        for (int i = 0; i < length; i += 2) {
            int at = encoded.offset() + i;
            sum += ((data[at] & 0xff) << Byte.SIZE) | (i + 1 < length ? data[at + 1] & 0xff : 0);
            sumOfSums += sum;
            if ((i & 0xffff) == 0) {
                sum %= MODULUS;
                sumOfSums %= MODULUS;
            }
        }
        int stored = encoded.buffer().getInt(length);
        if (((stored & 0xffff) - sum) % MODULUS != 0
                || ((stored >>> 16) - sumOfSums) % MODULUS != 0) {
            throw new IOException("its Fletcher checksum does not match");
        }
        return encoded.narrow(0, length);
    }

    @Override
    public long encodedLength(int decodedLength) {
        return decodedLength + (long) Integer.BYTES;
    }
}
