package io.chunkwise.ndarray.format.file;

import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/**
 * Bounds what opening one dataset may read and keep. A damaged file can refer to the same bytes any
 * number of times, so its length is no bound.
 */
@Internal
public final class MetadataAllowance {

    private static final int BOXED_BYTES = 16;

    private final InputFile file;
    private long left = Limits.MAX_METADATA_BYTES;

    public MetadataAllowance(InputFile file) {
        this.file = file;
    }

    /** Counts this many bytes, and an object to hold them. */
    public void spend(long bytes) throws IOException {
        if (bytes < 0 || bytes > left - BOXED_BYTES) {
            throw exceeded(file);
        }
        left -= bytes + BOXED_BYTES;
    }

    /** An attribute's value: one number, or a list of any other count. */
    public Object numbers(FileCursor from, long count, ElementType type, boolean bigEndian)
            throws IOException {
        spend(Limits.product(from.checkedCount(count, type.width()), BOXED_BYTES));
        FileCursor cells = from.take(count * type.width()).withOrder(bigEndian);
        byte[] cell = new byte[type.width()];
        List<Number> numbers = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            type.putLong(cell, 0, cells.unsigned(type.width()));
            numbers.add(number(type, cell));
        }
        return count == 1 ? numbers.get(0) : numbers;
    }

    private static Number number(ElementType type, byte[] cell) {
        if (type.kind() == ElementType.Kind.FLOAT) {
            double value = type.doubleAt(cell, 0);
            if (type.width() == Double.BYTES) {
                return value;
            }
            return (float) value;
        }
        long value = type.longAt(cell, 0);
        if (value < 0 && type.kind() == ElementType.Kind.UINT) {
            return new BigInteger(Long.toUnsignedString(value));
        }
        return value;
    }

    static IOException exceeded(InputFile file) {
        return new IOException(
                file.path() + ": its metadata is damaged, or larger than the limit of 32 MiB");
    }
}
