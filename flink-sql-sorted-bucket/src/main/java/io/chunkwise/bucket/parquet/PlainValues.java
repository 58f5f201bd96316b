package io.chunkwise.bucket.parquet;

import io.chunkwise.expression.vector.Vector;

import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryStringData;

import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType;

import java.nio.ByteBuffer;
import java.util.Arrays;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * The values of a page in the PLAIN encoding, read where they lie. Booleans are left to the Parquet
 * library.
 */
@SuppressWarnings("ByteBufferBackingArray") // The page's array offset is 0.
final class PlainValues extends ValuesReader {

    private static final int INT96_BYTES = 12;

    private final ByteBuffer page;

    /** The length of each byte array, or 0 if each is preceded by its length. */
    private final int fixedLength;

    /**
     * @param page little-endian, and backed by an array in which it starts at index 0
     */
    PlainValues(ByteBuffer page, PrimitiveType type) {
        this.page = page;
        this.fixedLength =
                switch (type.getPrimitiveTypeName()) {
                    case INT96 -> INT96_BYTES;
                    case FIXED_LEN_BYTE_ARRAY -> type.getTypeLength();
                    default -> 0;
                };
    }

    /** Reads the next values without converting them. */
    void readLongs(Vector out, int from, int count) {
        page.asLongBuffer().get(out.longs, from, count);
        page.position(page.position() + count * Long.BYTES);
    }

    void readDoubles(Vector out, int from, int count) {
        page.asDoubleBuffer().get(out.doubles, from, count);
        page.position(page.position() + count * Double.BYTES);
    }

    /** The strings share one copy of their bytes, which costs far less than an array for each. */
    void readStrings(Vector out, int from, int count) {
        int start = page.position();
        MemorySegment[] shared = new MemorySegment[1];
        for (int at = from; at < from + count; at++) {
            int length = nextLength();
            out.objects[at] = BinaryStringData.fromAddress(shared, page.position() - start, length);
            page.position(page.position() + length);
        }
        shared[0] =
                MemorySegmentFactory.wrap(Arrays.copyOfRange(page.array(), start, page.position()));
    }

    @Override
    public int readInteger() {
        return page.getInt();
    }

    @Override
    public long readLong() {
        return page.getLong();
    }

    @Override
    public float readFloat() {
        return page.getFloat();
    }

    @Override
    public double readDouble() {
        return page.getDouble();
    }

    @Override
    public Binary readBytes() {
        int length = nextLength();
        page.position(page.position() + length);
        return Binary.fromReusedByteArray(page.array(), page.position() - length, length);
    }

    @Override
    public void skip() {
        throw new UnsupportedOperationException("Every value of a page is read.");
    }

    private int nextLength() {
        int length = fixedLength > 0 ? fixedLength : page.getInt();
        checkArgument(
                length >= 0 && length <= page.remaining(),
                "a page is corrupt: it ends before its last value");
        return length;
    }
}
