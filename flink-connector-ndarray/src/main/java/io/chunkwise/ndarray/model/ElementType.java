package io.chunkwise.ndarray.model;

import org.apache.flink.annotation.Internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Locale;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * How one cell is stored once its chunk is decoded. Numbers are little-endian.
 *
 * @param width the bytes of a cell; 1 for {@link Kind#TEXT}, whose cells are counted, not measured
 */
@Internal
public record ElementType(Kind kind, int width) {

    public static final ElementType TEXT = new ElementType(Kind.TEXT, 1);
    public static final ElementType OPAQUE = new ElementType(Kind.OPAQUE, 1);

    private static final int ASSUMED_TEXT_BYTES = 64;
    private static final Charset UTF_32 = Charset.forName("UTF-32LE");
    private static final VarHandle SHORTS = view(short[].class);
    private static final VarHandle INTS = view(int[].class);
    private static final VarHandle LONGS = view(long[].class);
    private static final VarHandle FLOATS = view(float[].class);
    private static final VarHandle DOUBLES = view(double[].class);

    /** The families of stored types. */
    public enum Kind {
        BOOL,
        INT,
        UINT,
        FLOAT,
        /** UTF-8, padded with NULs. */
        CHARS,
        /** UTF-32, padded with NULs. */
        UNICODE,
        /** Strings of any length. */
        TEXT,
        /** A type that cannot be read. */
        OPAQUE
    }

    public boolean isNumber() {
        return kind == Kind.INT || kind == Kind.UINT || kind == Kind.FLOAT;
    }

    /** The heap that a cell takes; an assumption for text. */
    public int heapBytes() {
        return kind == Kind.TEXT ? ASSUMED_TEXT_BYTES : width;
    }

    /** The integer at a byte position. A uint64 keeps its bits. */
    public long longAt(byte[] data, int at) {
        long signed =
                switch (width) {
                    case 1 -> data[at];
                    case 2 -> (short) SHORTS.get(data, at);
                    case 4 -> (int) INTS.get(data, at);
                    default -> (long) LONGS.get(data, at);
                };
        return kind == Kind.INT ? signed : signed & (-1L >>> (Long.SIZE - Byte.SIZE * width));
    }

    /** The number at a byte position. */
    public double doubleAt(byte[] data, int at) {
        if (kind != Kind.FLOAT) {
            return toDouble(longAt(data, at));
        }
        return switch (width) {
            case 2 -> HalfFloats.toFloat((short) SHORTS.get(data, at));
            case 4 -> (float) FLOATS.get(data, at);
            default -> (double) DOUBLES.get(data, at);
        };
    }

    /** The value of an integer that {@link #longAt} returned. */
    public double toDouble(long integer) {
        return kind == Kind.UINT && integer < 0
                ? ((integer >>> 1) | (integer & 1)) * 2.0
                : (double) integer;
    }

    /** The fixed-length string at a byte position, less its padding. */
    public String stringAt(byte[] data, int at) {
        String padded = new String(data, at, width, kind == Kind.UNICODE ? UTF_32 : UTF_8);
        int end = padded.length();
        while (end > 0 && padded.charAt(end - 1) == 0) {
            end--;
        }
        return padded.substring(0, end);
    }

    /** A fixed-length string as it is stored. */
    public byte[] encode(String text) {
        return Arrays.copyOf(text.getBytes(kind == Kind.UNICODE ? UTF_32 : UTF_8), width);
    }

    public void readLongs(byte[] data, int at, int stride, long[] into, int count) {
        for (int i = 0; i < count; i++) {
            into[i] = longAt(data, at + i * stride);
        }
    }

    public void readDoubles(byte[] data, int at, int stride, double[] into, int count) {
        if (kind == Kind.FLOAT && width == Float.BYTES && stride == Float.BYTES) {
            // The commonest layout by far; a constant stride lets the JIT drop the bounds checks.
            for (int i = 0; i < count; i++) {
                into[i] = (float) FLOATS.get(data, at + i * Float.BYTES);
            }
        } else {
            for (int i = 0; i < count; i++) {
                into[i] = doubleAt(data, at + i * stride);
            }
        }
    }

    /** Stores the integer's low bytes. */
    public void putLong(byte[] data, int at, long value) {
        switch (width) {
            case 1 -> data[at] = (byte) value;
            case 2 -> SHORTS.set(data, at, (short) value);
            case 4 -> INTS.set(data, at, (int) value);
            default -> LONGS.set(data, at, value);
        }
    }

    /** Stores the number, rounded to a float's width or truncated to an integer. */
    public void putDouble(byte[] data, int at, double value) {
        if (kind != Kind.FLOAT) {
            putLong(data, at, (long) value);
            return;
        }
        switch (width) {
            case 2 -> SHORTS.set(data, at, HalfFloats.fromDouble(value));
            case 4 -> FLOATS.set(data, at, (float) value);
            default -> DOUBLES.set(data, at, value);
        }
    }

    /** The number as this type would store it. */
    public double round(double value) {
        byte[] cell = new byte[width];
        putDouble(cell, 0, value);
        return doubleAt(cell, 0);
    }

    @Override
    public String toString() {
        return switch (kind) {
            case INT, UINT, FLOAT -> kind.name().toLowerCase(Locale.ROOT) + Byte.SIZE * width;
            case CHARS -> "char[" + width + "]";
            case UNICODE -> "unicode[" + width / Integer.BYTES + "]";
            case BOOL, TEXT, OPAQUE -> kind.name().toLowerCase(Locale.ROOT);
        };
    }

    private static VarHandle view(Class<?> arrayType) {
        return MethodHandles.byteArrayViewVarHandle(arrayType, ByteOrder.LITTLE_ENDIAN);
    }
}
