package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.ndarray.cf.UnfitValueException;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Converts a column's values to the bits of the numbers that a variable stores. Not thread-safe.
 */
final class NumberEncoder {

    private final ArraySpec spec;
    private final Function<String, UnfitValueException> unfit;
    private final LogicalTypeRoot root;
    private final int precision;
    private final @Nullable TimeEncoder times;
    private final boolean floating;
    private final boolean packed;
    private final long least;
    private final long most;
    private final long[] missing;

    /**
     * @param unfit makes the error for a problem with the column
     */
    NumberEncoder(ArraySpec spec, LogicalType type, Function<String, UnfitValueException> unfit) {
        this.spec = spec;
        this.unfit = unfit;
        this.root = type.getTypeRoot();
        this.precision = root == LogicalTypeRoot.DECIMAL ? LogicalTypeChecks.getPrecision(type) : 0;
        this.times =
                spec.values()
                        .time()
                        .map(units -> new TimeEncoder(spec, units, type, this, unfit))
                        .orElse(null);
        this.floating = spec.kind() == ElementType.Kind.FLOAT;
        this.packed = spec.values().isPacked();
        boolean signed = spec.kind() == ElementType.Kind.INT;
        int unused = Long.SIZE - Byte.SIZE * spec.width();
        this.least = signed ? Long.MIN_VALUE >> unused : 0;
        this.most = signed || unused == 0 ? Long.MAX_VALUE >> unused : -1L >>> unused;
        this.missing =
                spec.values().missing().stream()
                        .flatMap(
                                value ->
                                        value.matches("-?0\\.0")
                                                ? Stream.of("0.0", "-0.0")
                                                : Stream.of(value))
                        .mapToLong(value -> spec.bitsAt(spec.element(value), 0))
                        .toArray();
    }

    /** Whether the column holds floats or doubles, and every one but NaN is stored as it is. */
    boolean keepsBits() {
        int width =
                root == LogicalTypeRoot.FLOAT
                        ? Float.BYTES
                        : root == LogicalTypeRoot.DOUBLE ? Double.BYTES : 0;
        return floating
                && !packed
                && spec.width() == width
                && List.of("NaN").containsAll(spec.values().missing());
    }

    /** The bits of a field that is not NULL, as {@link ArraySpec#bitsAt} reads them. */
    long bits(RowData row, int field) {
        long bits = convert(row, field);
        for (long value : missing) {
            if (bits == value) {
                throw collision(bits);
            }
        }
        return bits;
    }

    /** Stores a whole number exactly. */
    long ofInteger(long value) {
        if (floating || packed) {
            long bits = ofReal((double) value);
            if (!packed
                    && BigDecimal.valueOf(value)
                                    .compareTo(new BigDecimal(spec.type().round((double) value)))
                            != 0) {
                throw outOfRange(value);
            }
            return bits;
        }
        if (value < least || value > most) {
            throw outOfRange(value);
        }
        return value;
    }

    /** Stores the nearest float, or the nearest step of a packed variable. */
    long ofReal(double value) {
        if (Double.isNaN(value)) {
            throw notANumber();
        }
        double scaled = packed ? (value - spec.values().offset()) / spec.values().scale() : value;
        if (floating) {
            byte[] element = new byte[Double.BYTES];
            ElementType type = spec.type();
            type.putDouble(element, 0, scaled);
            if (Double.isFinite(value) && !Double.isFinite(type.doubleAt(element, 0))) {
                throw outOfRange(value);
            }
            return spec.bitsAt(element, 0);
        }
        double whole = Math.rint(scaled);
        if ((whole != scaled && !packed) || whole < (double) least || whole >= (double) most + 1) {
            throw outOfRange(value);
        }
        return (long) whole;
    }

    UnfitValueException notANumber() {
        return unfit.apply(
                "holds NaN, which stands for a missing value, but it is a key, is declared NOT NULL or has no fill value in the store");
    }

    /** Whether a field that is not NULL holds NaN. */
    boolean isNaN(RowData row, int field) {
        return root == LogicalTypeRoot.FLOAT
                ? Float.isNaN(row.getFloat(field))
                : root == LogicalTypeRoot.DOUBLE && Double.isNaN(row.getDouble(field));
    }

    private long convert(RowData row, int field) {
        if (times != null) {
            return times.bits(row, field);
        }
        return switch (root) {
            case BOOLEAN -> row.getBoolean(field) ? 1 : 0;
            case TINYINT -> ofInteger(row.getByte(field));
            case SMALLINT -> ofInteger(row.getShort(field));
            case INTEGER -> ofInteger(row.getInt(field));
            case BIGINT -> ofInteger(row.getLong(field));
            case FLOAT -> ofReal(row.getFloat(field));
            case DOUBLE -> ofReal(row.getDouble(field));
            default -> ofDecimal(row.getDecimal(field, precision, 0));
        };
    }

    private long ofDecimal(DecimalData decimal) {
        BigInteger value = decimal.toBigDecimal().toBigInteger();
        if (value.bitLength() < Long.SIZE) {
            return ofInteger(value.longValue());
        }
        boolean uint64 = spec.kind() == ElementType.Kind.UINT && spec.width() == Long.BYTES;
        if (!uint64 || packed || value.signum() < 0 || value.bitLength() > Long.SIZE) {
            throw outOfRange(value);
        }
        return value.longValue();
    }

    private UnfitValueException collision(long bits) {
        byte[] element = new byte[spec.width()];
        spec.type().putLong(element, 0, bits);
        String stored =
                floating
                        ? Double.toString(spec.type().doubleAt(element, 0))
                        : least < 0 ? Long.toString(bits) : Long.toUnsignedString(bits);
        return unfit.apply(
                CellEncoder.collision(
                        spec, packed ? "a value that is packed as " + stored : stored));
    }

    private UnfitValueException outOfRange(Object value) {
        ValueEncoding values = spec.values();
        return unfit.apply(
                "holds "
                        + value
                        + (times != null ? " " + values.timeUnits() : "")
                        + ", which does not fit "
                        + spec.type()
                        + (packed
                                ? " with the scale "
                                        + values.scale()
                                        + " and the offset "
                                        + values.offset()
                                : ""));
    }
}
