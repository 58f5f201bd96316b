package io.chunkwise.core.merge;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Reads keys a word at a time. */
final class KeyBytes {

    private static final VarHandle WORDS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private KeyBytes() {}

    /** The first eight bytes, most significant first and padded with zeros. */
    static long word(byte[] key, int offset, int length) {
        if (length >= Long.BYTES) {
            return (long) WORDS.get(key, offset);
        }
        long word = 0;
        for (int i = 0; i < length; i++) {
            word |= (key[offset + i] & 0xFFL) << (56 - 8 * i);
        }
        return word;
    }
}
