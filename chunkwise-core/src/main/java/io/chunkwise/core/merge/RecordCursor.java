package io.chunkwise.core.merge;

import org.apache.flink.annotation.Internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A cursor on records of a key and a value, ordered by the key's unsigned bytes. */
@Internal
public abstract class RecordCursor implements Cursor {

    /** A record is the lengths of its key and its value, and then both. */
    static final int HEADER = 2 * Integer.BYTES;

    static final VarHandle LENGTHS =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.nativeOrder());

    private byte[] array = new byte[0];
    private int start;

    RecordCursor() {}

    /** Holds the key and the value, until the cursor advances. */
    public final byte[] array() {
        return array;
    }

    public final int keyOffset() {
        return start + HEADER;
    }

    public final int keyLength() {
        return (int) LENGTHS.get(array, start);
    }

    public final int valueOffset() {
        return keyOffset() + keyLength();
    }

    public final int valueLength() {
        return (int) LENGTHS.get(array, start + Integer.BYTES);
    }

    @Override
    public final long prefix() {
        return Cursor.prefixOf(array, keyOffset(), keyLength());
    }

    final void pointTo(byte[] records, int recordStart) {
        array = records;
        start = recordStart;
    }

    final int compareKeys(RecordCursor other) {
        return Arrays.compareUnsigned(
                array,
                keyOffset(),
                valueOffset(),
                other.array,
                other.keyOffset(),
                other.valueOffset());
    }
}
