package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.cf.TimeUnits;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;
import io.chunkwise.ndarray.sink.zarr.CellBuffer;
import io.chunkwise.ndarray.sink.zarr.CellEncoder;

import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.StringValue;

import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** A list of one key column's values. Not thread-safe. */
final class KeyValues {

    private static final int STRING_OVERHEAD = 48;

    /** By code point, as Flink and NumPy order strings; {@link String#compareTo} does not. */
    private static final Comparator<String> TEXT_ORDER =
            (left, right) -> {
                int shared = Math.min(left.length(), right.length());
                for (int i = 0; i < shared; i++) {
                    if (left.charAt(i) != right.charAt(i)) {
                        return Integer.compare(left.codePointAt(i), right.codePointAt(i));
                    }
                }
                return Integer.compare(left.length(), right.length());
            };

    private final ArraySpec spec;

    /** Stored bits, changed so that they sort as signed longs. */
    private long[] numbers = {};

    private String[] texts = {};
    private int size;
    private long heapBytes;

    KeyValues(ArraySpec spec) {
        this.spec = spec;
    }

    int size() {
        return size;
    }

    static long heapBytes(List<KeyValues> lists) {
        return lists.stream().mapToLong(values -> values.heapBytes).sum();
    }

    KeyValues copy() {
        KeyValues copy = new KeyValues(spec);
        copy.addAll(this);
        return copy;
    }

    /** The values at some indexes. */
    KeyValues select(BitSet indexes) {
        KeyValues selected = new KeyValues(spec);
        indexes.stream().forEach(index -> selected.add(this, index));
        return selected;
    }

    KeyValues reversed() {
        KeyValues reversed = new KeyValues(spec);
        for (int i = size - 1; i >= 0; i--) {
            reversed.add(this, i);
        }
        return reversed;
    }

    /** Adds a value by its bits, as {@link ArraySpec#bitsAt} reads them. */
    void addBits(long bits) {
        // In SQL, -0.0 equals 0.0, so both are the same key.
        boolean negativeZero =
                spec.kind() == ElementType.Kind.FLOAT
                        && bits == -1L << (Byte.SIZE * spec.width() - 1);
        addNumber(negativeZero ? 0 : sortable(bits));
    }

    void addText(String text) {
        if (size == texts.length) {
            texts = Arrays.copyOf(texts, size + size / 2 + 16);
        }
        texts[size++] = text;
        heapBytes += STRING_OVERHEAD + text.length();
    }

    /** Adds the key of a row. */
    void add(CellEncoder encoder, RowData row) {
        if (spec.holdsStrings()) {
            addText(encoder.keyText(row));
        } else {
            addBits(encoder.keyBits(row));
        }
    }

    void addAll(KeyValues other) {
        for (int i = 0; i < other.size; i++) {
            add(other, i);
        }
    }

    /** Adds the first cells of a stored coordinate. */
    void addCells(CellBuffer cells, int count) {
        for (int i = 0; i < count; i++) {
            if (spec.holdsStrings()) {
                addText(cells.stringAt(i));
            } else {
                addBits(spec.bitsAt(cells.bytes().array(), i * spec.width()));
            }
        }
    }

    void copyTo(int from, int count, CellBuffer cells) {
        ElementType type = spec.type();
        for (int i = 0; i < count; i++) {
            if (spec.holdsStrings()) {
                cells.putString(i, texts[from + i]);
            } else {
                type.putLong(cells.bytes().array(), i * spec.width(), sortable(numbers[from + i]));
            }
        }
    }

    /** Sorts the values, and keeps one of each. */
    void sortDistinct() {
        if (spec.holdsStrings()) {
            Arrays.sort(texts, 0, size, TEXT_ORDER);
        } else {
            Arrays.sort(numbers, 0, size);
        }
        int count = size;
        size = 0;
        heapBytes = 0;
        for (int i = 0; i < count; i++) {
            if (size == 0 || compare(size - 1, this, i) != 0) {
                add(this, i);
            }
        }
    }

    boolean isAscending() {
        return IntStream.range(1, size).allMatch(i -> compare(i - 1, this, i) < 0);
    }

    int compare(int index, KeyValues other, int otherIndex) {
        return spec.holdsStrings()
                ? TEXT_ORDER.compare(texts[index], other.texts[otherIndex])
                : Long.compare(numbers[index], other.numbers[otherIndex]);
    }

    /** Where each of the other's values is in this sorted list; negative if it is not. */
    int[] indexesOf(KeyValues other) {
        int[] indexes = new int[other.size];
        Arrays.setAll(
                indexes,
                i ->
                        spec.holdsStrings()
                                ? Arrays.binarySearch(texts, 0, size, other.texts[i], TEXT_ORDER)
                                : Arrays.binarySearch(numbers, 0, size, other.numbers[i]));
        return indexes;
    }

    /** Such as {@code lat = 40.5}. */
    String describe(int index) {
        if (spec.holdsStrings()) {
            return spec.name() + " = '" + texts[index] + "'";
        }
        long bits = sortable(numbers[index]);
        byte[] element = new byte[spec.width()];
        spec.type().putLong(element, 0, bits);
        double number = spec.type().doubleAt(element, 0);
        boolean floating = spec.kind() == ElementType.Kind.FLOAT;
        TimeUnits time = spec.values().time().orElse(null);
        String value;
        if (time != null) {
            value = time.calendar().format(floating ? time.micros(number) : time.micros(bits));
        } else if (floating) {
            value =
                    spec.width() == Double.BYTES
                            ? Double.toString(number)
                            : Float.toString((float) number);
        } else {
            value =
                    spec.kind() == ElementType.Kind.UINT
                            ? Long.toUnsignedString(bits)
                            : Long.toString(bits);
        }
        return spec.name() + " = " + value;
    }

    void write(DataOutputView out) throws IOException {
        out.writeInt(size);
        for (int i = 0; i < size; i++) {
            if (spec.holdsStrings()) {
                StringValue.writeString(texts[i], out);
            } else {
                out.writeLong(numbers[i]);
            }
        }
    }

    /** Reads a list for each coordinate. */
    static List<KeyValues> read(List<ArraySpec> coordinates, DataInputView in) throws IOException {
        List<KeyValues> lists = coordinates.stream().map(KeyValues::new).toList();
        for (KeyValues values : lists) {
            for (int count = in.readInt(); count > 0; count--) {
                if (values.spec.holdsStrings()) {
                    values.addText(StringValue.readString(in));
                } else {
                    values.addNumber(in.readLong());
                }
            }
        }
        return lists;
    }

    private void add(KeyValues other, int index) {
        if (spec.holdsStrings()) {
            addText(other.texts[index]);
        } else {
            addNumber(other.numbers[index]);
        }
    }

    private void addNumber(long number) {
        if (size == numbers.length) {
            numbers = Arrays.copyOf(numbers, size + size / 2 + 16);
        }
        numbers[size++] = number;
        heapBytes += Long.BYTES;
    }

    /**
     * Maps stored bits to a long that sorts as the value does. Applied again, it gives back the
     * bits.
     */
    private long sortable(long bits) {
        return switch (spec.kind()) {
            case FLOAT -> bits ^ ((bits >> 63) >>> 1);
            case UINT -> bits ^ Long.MIN_VALUE;
            default -> bits;
        };
    }
}
