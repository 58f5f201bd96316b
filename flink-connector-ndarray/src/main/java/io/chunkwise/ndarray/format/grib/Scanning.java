package io.chunkwise.ndarray.format.grib;

import io.chunkwise.core.memory.Bytes;

import java.util.Optional;

/** The order in which a field visits its grid's points: the flags of GRIB 2's table 3.4. */
record Scanning(int flags) {

    private static final int WESTWARD = 0x80;
    private static final int NORTHWARD = 0x40;
    private static final int BY_COLUMNS = 0x20;
    private static final int ALTERNATING = 0x10;
    private static final int STAGGERED = 0x0e;

    /** GRIB 1 defines only the first three flags. */
    static Scanning ofGrib1(int flags) {
        return new Scanning(flags & (WESTWARD | NORTHWARD | BY_COLUMNS));
    }

    boolean westward() {
        return (flags & WESTWARD) != 0;
    }

    boolean northward() {
        return (flags & NORTHWARD) != 0;
    }

    /** Whether every row is scanned from west to east, one row after another. */
    boolean isEastwardRows() {
        return (flags & (WESTWARD | BY_COLUMNS | ALTERNATING)) == 0;
    }

    Optional<String> unsupported() {
        return (flags & STAGGERED) == 0 ? Optional.empty() : Optional.of("a staggered grid");
    }

    /**
     * Reverses every second row or column in place if the scan alternates its direction. Returns
     * the strides of the grid's dimensions.
     */
    int[] arrange(Bytes values, int[] shape, int width) {
        if (shape.length == 1) {
            return new int[] {width};
        }
        boolean byColumns = (flags & BY_COLUMNS) != 0;
        int lineBytes = shape[byColumns ? 0 : 1] * width;
        if ((flags & ALTERNATING) != 0) {
            for (long line = lineBytes; line < values.length(); line += 2L * lineBytes) {
                reverse(values.array(), values.offset() + (int) line, lineBytes, width);
            }
        }
        return byColumns ? new int[] {width, lineBytes} : new int[] {lineBytes, width};
    }

    private static void reverse(byte[] data, int start, int length, int width) {
        for (int low = start, high = start + length - width;
                low < high;
                low += width, high -= width) {
            for (int i = 0; i < width; i++) {
                byte swapped = data[low + i];
                data[low + i] = data[high + i];
                data[high + i] = swapped;
            }
        }
    }
}
