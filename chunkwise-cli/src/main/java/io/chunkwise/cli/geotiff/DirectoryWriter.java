package io.chunkwise.cli.geotiff;

import io.chunkwise.core.memory.Bytes;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Writes the header and the image file directory of a little-endian TIFF or BigTIFF. */
final class DirectoryWriter {

    private static final short ASCII = 2;
    private static final short SHORT = 3;
    private static final short LONG = 4;
    private static final short DOUBLE = 12;
    private static final short LONG8 = 16;

    private final boolean big;
    private final SortedMap<Integer, Entry> entries = new TreeMap<>();

    private record Entry(short type, int count, ByteBuffer values) {}

    DirectoryWriter(boolean big) {
        this.big = big;
    }

    void putShorts(int tag, int... values) {
        ByteBuffer bytes = add(tag, SHORT, values.length, Short.BYTES);
        IntStream.of(values).forEach(value -> bytes.putShort((short) value));
    }

    /** Numbers that are as wide as the file's offsets. */
    void putOffsets(int tag, long... values) {
        ByteBuffer bytes = add(tag, big ? LONG8 : LONG, values.length, offsetBytes());
        LongStream.of(values).forEach(value -> putOffset(bytes, value));
    }

    void putLong(int tag, int value) {
        add(tag, LONG, 1, Integer.BYTES).putInt(value);
    }

    void putDoubles(int tag, double... values) {
        add(tag, DOUBLE, values.length, Double.BYTES).asDoubleBuffer().put(values);
    }

    void putText(int tag, String text) {
        byte[] bytes = (text + '\0').getBytes(UTF_8);
        add(tag, ASCII, bytes.length, 1).put(bytes);
    }

    /**
     * The start of the file: its header, then this directory, then the values that do not fit in
     * it.
     */
    Bytes toBytes() {
        int width = offsetBytes();
        int directoryEnd =
                2 * width
                        + (big ? Long.BYTES : Short.BYTES)
                        + entries.size() * (2 * Short.BYTES + 2 * width)
                        + width;
        ByteBuffer out =
                ByteBuffer.allocate(
                                directoryEnd
                                        + entries.values().stream()
                                                .mapToInt(this::bytesOutside)
                                                .sum())
                        .order(ByteOrder.LITTLE_ENDIAN);
        out.put((byte) 'I').put((byte) 'I');
        if (big) {
            out.putShort((short) 43).putInt(width).putLong(2L * width).putLong(entries.size());
        } else {
            out.putShort((short) 42).putInt(2 * width).putShort((short) entries.size());
        }
        int next = directoryEnd;
        for (Map.Entry<Integer, Entry> field : entries.entrySet()) {
            Entry entry = field.getValue();
            out.putShort(field.getKey().shortValue()).putShort(entry.type());
            putOffset(out, entry.count());
            if (bytesOutside(entry) == 0) {
                out.put(Arrays.copyOf(entry.values().array(), width));
            } else {
                putOffset(out, next);
                out.put(next, entry.values().array());
                next += bytesOutside(entry);
            }
        }
        return Bytes.wrap(out.array());
    }

    /**
     * The bytes that a field's values take after the directory, padded to an even length; 0 if they
     * fit in the entry.
     */
    private int bytesOutside(Entry entry) {
        int length = entry.values().capacity();
        return length <= offsetBytes() ? 0 : length + length % 2;
    }

    private ByteBuffer add(int tag, short type, int count, int width) {
        ByteBuffer values = ByteBuffer.allocate(count * width).order(ByteOrder.LITTLE_ENDIAN);
        entries.put(tag, new Entry(type, count, values));
        return values;
    }

    private void putOffset(ByteBuffer out, long value) {
        if (big) {
            out.putLong(value);
        } else {
            out.putInt((int) value);
        }
    }

    private int offsetBytes() {
        return big ? Long.BYTES : Integer.BYTES;
    }
}
