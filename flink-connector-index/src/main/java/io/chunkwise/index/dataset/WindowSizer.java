package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

import java.time.Duration;
import java.util.List;

/**
 * Decides how many rows the next read takes, so that it holds about a target of bytes. Lance does
 * not tell the size of a row before reading it, so where the schema leaves that open, reads start
 * small and grow with what they find. It is thread-safe.
 */
@Internal
public final class WindowSizer {

    private static final int FIRST_ROWS = 16;
    private static final int GROWTH = 4;
    private static final int MOST_ROWS = 1 << 18;

    /** Limits the rows that a {@link WidthProbe} looks at. */
    private static final int MOST_VARIABLE_ROWS = 1 << 13;

    private final long targetBytes;
    private final boolean fixed;
    private long rowBytes;
    private long mostRows;

    public WindowSizer(List<Field> columns, long targetBytes) {
        long width = Long.BYTES;
        boolean allFixed = true;
        for (Field column : columns) {
            width += fixedBytes(column);
            allFixed &= fixedBytes(column) > 0;
        }
        // Values of varying size get half the target: their estimate may be too low, and decoding
        // them takes more memory.
        this.targetBytes = allFixed ? targetBytes : targetBytes / 2;
        this.fixed = allFixed;
        this.rowBytes = width;
        this.mostRows = allFixed ? MOST_ROWS : FIRST_ROWS;
    }

    long targetBytes() {
        return targetBytes;
    }

    boolean isFixed() {
        return fixed;
    }

    public synchronized int rows() {
        return (int) Math.max(1, Math.min(mostRows, targetBytes / rowBytes));
    }

    public synchronized long rowBytes() {
        return rowBytes;
    }

    public synchronized void observe(long rows, long bytes) {
        if (!fixed && rows > 0) {
            // The estimate rises at once for wider rows, and falls slowly for narrower rows.
            rowBytes = Math.max(bytes / rows + 1, rowBytes - rowBytes / GROWTH);
            mostRows = Math.min(MOST_VARIABLE_ROWS, Math.max(mostRows, rows * GROWTH));
        }
    }

    /** The bytes of each value, or 0 if they vary. */
    static long fixedBytes(Field field) {
        ArrowType type = field.getType();
        return switch (type.getTypeID()) {
            case Bool, Null -> 1;
            case Int -> ((ArrowType.Int) type).getBitWidth() / Byte.SIZE;
            case FloatingPoint ->
                    switch (((ArrowType.FloatingPoint) type).getPrecision()) {
                        case HALF -> Short.BYTES;
                        case SINGLE -> Float.BYTES;
                        case DOUBLE -> Double.BYTES;
                    };
            case Date, Time, Timestamp, Duration -> Long.BYTES;
            case Decimal -> ((ArrowType.Decimal) type).getBitWidth() / Byte.SIZE;
            case FixedSizeBinary -> ((ArrowType.FixedSizeBinary) type).getByteWidth();
            case FixedSizeList ->
                    ((ArrowType.FixedSizeList) type).getListSize()
                            * fixedBytes(field.getChildren().get(0));
            default -> 0;
        };
    }
}
