package io.chunkwise.index.btree;

import io.chunkwise.core.merge.FloatOrder;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.row.ArrowTypes;
import io.chunkwise.index.row.NativeBuffer;
import io.chunkwise.index.row.Offsets;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;

import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import java.util.stream.DoubleStream;

/** Turns the values of a column into {@link Key}s, and back. */
@Internal
public final class KeyType {

    private static final long MILLIS_PER_DAY = 86_400_000;

    private enum Kind {
        SIGNED,
        UNSIGNED,
        /** In IEEE total order: -NaN, the negatives, -0.0, 0.0, the positives, NaN. */
        FLOAT,
        DECIMAL,
        /** A marker byte, which tells the empty string from NULL, and then the string's bytes. */
        STRING
    }

    private final ArrowType type;
    private final Kind kind;

    /** The bytes of a value, or of a string's offset. */
    private final int width;

    private KeyType(ArrowType type, Kind kind, int bits) {
        this.type = type;
        this.kind = kind;
        this.width = bits / Byte.SIZE;
    }

    /** Null if values of this type cannot be keys. */
    public static @Nullable KeyType of(ArrowType type) {
        return switch (type.getTypeID()) {
            case Int ->
                    new KeyType(
                            type,
                            ((ArrowType.Int) type).getIsSigned() ? Kind.SIGNED : Kind.UNSIGNED,
                            ((ArrowType.Int) type).getBitWidth());
            case FloatingPoint ->
                    switch (((ArrowType.FloatingPoint) type).getPrecision()) {
                        case HALF -> null;
                        case SINGLE -> new KeyType(type, Kind.FLOAT, Float.SIZE);
                        case DOUBLE -> new KeyType(type, Kind.FLOAT, Double.SIZE);
                    };
            case Decimal ->
                    ((ArrowType.Decimal) type).getBitWidth() == 2 * Long.SIZE
                            ? new KeyType(type, Kind.DECIMAL, 2 * Long.SIZE)
                            : null;
            case Date ->
                    new KeyType(
                            type,
                            Kind.SIGNED,
                            ((ArrowType.Date) type).getUnit() == DateUnit.DAY
                                    ? Integer.SIZE
                                    : Long.SIZE);
            case Timestamp -> new KeyType(type, Kind.SIGNED, Long.SIZE);
            case Utf8, Binary -> new KeyType(type, Kind.STRING, Integer.SIZE);
            case LargeUtf8, LargeBinary -> new KeyType(type, Kind.STRING, Long.SIZE);
            default -> null;
        };
    }

    /** Like {@link #of}, but fails with an error that names the column. */
    public static KeyType require(Field column, LanceLocation location) throws IOException {
        KeyType keys = of(column.getType());
        if (keys == null || !canBeKey(column)) {
            throw new IOException(
                    String.format(
                            "The column '%s' of %s cannot be a key: its type is %s, and keys are integers, floats, decimals, dates, timestamps, strings or bytes.",
                            column.getName(),
                            location,
                            Objects.toString(
                                    ArrowTypes.extensionOf(column), column.getType().toString())));
        }
        return keys;
    }

    public static boolean canBeKey(Field column) {
        return of(column.getType()) != null
                && ArrowTypes.extensionOf(column) == null
                && !ArrowTypes.isStoredWhole(column);
    }

    /**
     * The keys that equal one of Flink's values in SQL: none for NULL and NaN, and two for zero.
     */
    public List<Key> equalTo(@Nullable Object value) {
        if (value == null) {
            return List.of();
        }
        if (kind == Kind.FLOAT) {
            double number = ((Number) value).doubleValue();
            return DoubleStream.of(number == 0 ? new double[] {-0.0, 0.0} : new double[] {number})
                    .filter(candidate -> !Double.isNaN(candidate))
                    .mapToObj(
                            candidate ->
                                    number(
                                            width == Float.BYTES
                                                    ? Float.floatToRawIntBits((float) candidate)
                                                    : Double.doubleToRawLongBits(candidate)))
                    .toList();
        }
        if (kind == Kind.STRING) {
            byte[] bytes = value instanceof StringData text ? text.toBytes() : (byte[]) value;
            Key key = new Key();
            startString(bytes.length, key);
            System.arraycopy(bytes, 0, key.array, 1, bytes.length);
            return List.of(key);
        }
        if (value instanceof DecimalData decimal) {
            return decimal(decimal.toBigDecimal().unscaledValue());
        }
        if (value instanceof TimestampData time) {
            return timestamp(time);
        }
        long number = ((Number) value).longValue();
        if (kind == Kind.UNSIGNED && number >>> (width * Byte.SIZE) != 0) {
            return List.of();
        }
        return List.of(
                number(
                        type instanceof ArrowType.Date && width == Long.BYTES
                                ? number * MILLIS_PER_DAY
                                : number));
    }

    boolean isString() {
        return kind == Kind.STRING;
    }

    /** Whether each key fits in one {@code long}. */
    boolean isNumber() {
        return kind != Kind.STRING && kind != Kind.DECIMAL;
    }

    int width() {
        return width;
    }

    ArrowType arrowType() {
        return type;
    }

    /** Null unless the values are strings. */
    @Nullable Offsets newOffsets() {
        return kind == Kind.STRING ? new Offsets(width) : null;
    }

    /** Appends a key's value in Arrow's layout, or a placeholder for NULL. */
    void write(Key key, NativeBuffer data) {
        if (kind == Kind.STRING) {
            data.put(key.array, key.offset + Math.min(1, key.length), Math.max(0, key.length - 1));
        } else if (key.isNull()) {
            data.putZeros(width);
        } else if (kind == Kind.DECIMAL) {
            data.putInteger(key.word(1), Long.BYTES);
            data.putInteger(key.word(0) ^ Long.MIN_VALUE, Long.BYTES);
        } else {
            long word = key.word(0);
            data.putInteger(
                    kind == Kind.UNSIGNED ? word : flipNegativeFloat(word ^ Long.MIN_VALUE), width);
        }
    }

    private long flipNegativeFloat(long bits) {
        return kind == Kind.FLOAT ? FloatOrder.flipNegative(bits) : bits;
    }

    private Key number(long bits) {
        Key key = new Key();
        setNumber(bits, key);
        return key;
    }

    void setNumber(long bits, Key key) {
        key.length = Long.BYTES;
        key.setWord(
                0,
                kind == Kind.UNSIGNED
                        ? bits & (-1L >>> (Long.SIZE - width * Byte.SIZE))
                        : flipNegativeFloat(bits) ^ Long.MIN_VALUE);
    }

    /**
     * Sizes the key and writes its marker byte. The caller copies the string's bytes in from index
     * 1.
     */
    static void startString(int length, Key key) {
        key.resize(length + 1);
        key.array[0] = 1;
    }

    static void setDecimal(long high, long low, Key key) {
        key.length = 2 * Long.BYTES;
        key.setWord(0, high ^ Long.MIN_VALUE);
        key.setWord(1, low);
    }

    private List<Key> decimal(BigInteger unscaled) {
        if (kind == Kind.UNSIGNED) {
            return unscaled.signum() >= 0 && unscaled.bitLength() <= Long.SIZE
                    ? List.of(number(unscaled.longValue()))
                    : List.of();
        }
        Key key = new Key();
        setDecimal(unscaled.shiftRight(Long.SIZE).longValue(), unscaled.longValue(), key);
        return List.of(key);
    }

    private List<Key> timestamp(TimestampData time) {
        long ticksPerSecond = ArrowTypes.ticksPerSecond(((ArrowType.Timestamp) type).getUnit());
        BigDecimal seconds =
                BigDecimal.valueOf(time.getMillisecond(), 3)
                        .add(BigDecimal.valueOf(time.getNanoOfMillisecond(), 9));
        try {
            return List.of(
                    number(seconds.multiply(BigDecimal.valueOf(ticksPerSecond)).longValueExact()));
        } catch (ArithmeticException finerOrLaterThanAnyStored) {
            return List.of();
        }
    }
}
