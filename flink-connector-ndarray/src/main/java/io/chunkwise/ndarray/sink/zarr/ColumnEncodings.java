package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.ElementType.Kind;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import org.jspecify.annotations.Nullable;

import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;

/** Chooses the variable that a column is stored as in a new store. */
@Internal
public final class ColumnEncodings {

    private static final String MISSING_TEXT = "<NA>";

    /** The largest uint64 that survives JSON parsers which read every number as a double. */
    private static final String MISSING_UINT64 = "18446744073709549568";

    private static final int DIGITS_OF_INT64 = 19;

    private final String name;
    private final LogicalType type;
    private final LogicalType valueType;
    private final ColumnOptions options;

    /** How a column takes part in the store. */
    public enum Role {
        /** A key, which is never NULL. */
        COORDINATE,
        /** A value in a grid, which is missing wherever there is no row. */
        GRIDDED,
        APPENDED
    }

    private ColumnEncodings(RowType.RowField column, ColumnOptions options) {
        this.name = column.getName();
        this.type = column.getType();
        this.valueType = valueType(type);
        this.options = options;
    }

    /**
     * @param rank the dimensions that its cells have
     * @throws ValidationException if the column cannot be stored
     */
    public static ArraySpec of(
            RowType.RowField column, Role role, ColumnOptions options, int version, int rank) {
        return new ColumnEncodings(column, options).spec(role, version, rank);
    }

    /** The type of a column's values or, if it is an ARRAY, of their elements. */
    static LogicalType valueType(LogicalType column) {
        return column instanceof ArrayType array ? array.getElementType() : column;
    }

    /** How many nanoseconds a stored 1 of a timestamp with this precision stands for. */
    static int tickNanos(int precision) {
        return precision == 0
                ? 1_000_000_000
                : precision <= 3 ? 1_000_000 : precision <= 6 ? 1000 : 1;
    }

    private ArraySpec spec(Role role, int version, int rank) {
        if (!ArraySpec.isValidName(name)) {
            throw invalid(
                    "a variable's name is a folder's, so it cannot hold a slash or a control character, start with '.' or '__', start or end with a space, or be longer than 255 bytes");
        }
        boolean isArray = type instanceof ArrayType;
        if (isArray && role == Role.COORDINATE) {
            throw invalid("an ARRAY cannot be part of the primary key");
        }
        boolean canBeMissing =
                role == Role.GRIDDED
                        || (role == Role.APPENDED && (type.isNullable() || valueType.isNullable()));
        ElementType element = element(canBeMissing);
        boolean time = valueType.is(LogicalTypeFamily.DATETIME);
        for (String key : options.attributes().keySet()) {
            if (ValueEncoding.ATTRIBUTES.contains(key) || (time && key.matches("units|calendar"))) {
                throw invalid(
                        "the attribute '" + key + "' would change what its stored values mean");
            }
        }
        String fill = fill(element, canBeMissing);
        String zero = element.kind() == Kind.TEXT ? "" : element.kind() == Kind.FLOAT ? "0.0" : "0";
        int length = length(isArray);
        return new ArraySpec(
                name,
                element.kind(),
                element.width(),
                length,
                new ValueEncoding(
                        fill == null ? List.of() : List.of(fill),
                        time ? timeUnit() + " since 1970-01-01 00:00:00" : "",
                        time ? "proleptic_gregorian" : "",
                        1,
                        0,
                        valueType.is(LogicalTypeRoot.BOOLEAN) && canBeMissing,
                        isArray && type.isNullable()),
                ArrayCoding.standard(version, rank, length, Objects.requireNonNullElse(fill, zero)),
                new TreeMap<>(options.attributes()));
    }

    private ElementType element(boolean canBeMissing) {
        if (valueType instanceof DecimalType decimal
                && decimal.getScale() == 0
                && decimal.getPrecision() <= DIGITS_OF_INT64 + 1) {
            // DECIMAL(20, 0) is what the source makes of a uint64.
            return new ElementType(
                    decimal.getPrecision() > DIGITS_OF_INT64 ? Kind.UINT : Kind.INT, Long.BYTES);
        }
        return switch (valueType.getTypeRoot()) {
            case BOOLEAN -> new ElementType(canBeMissing ? Kind.INT : Kind.BOOL, 1);
            case TINYINT -> new ElementType(Kind.INT, Byte.BYTES);
            case SMALLINT -> new ElementType(Kind.INT, Short.BYTES);
            case INTEGER, DATE -> new ElementType(Kind.INT, Integer.BYTES);
            case BIGINT, TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    new ElementType(Kind.INT, Long.BYTES);
            case FLOAT -> new ElementType(Kind.FLOAT, Float.BYTES);
            case DOUBLE -> new ElementType(Kind.FLOAT, Double.BYTES);
            case CHAR, VARCHAR -> ElementType.TEXT;
            default ->
                    throw invalid(
                            "Zarr has no type for "
                                    + type.asSummaryString()
                                    + ". Cast it to a DOUBLE, an integer, a TIMESTAMP or a STRING");
        };
    }

    private String timeUnit() {
        if (valueType.is(LogicalTypeRoot.DATE)) {
            return "days";
        }
        return switch (tickNanos(LogicalTypeChecks.getPrecision(valueType))) {
            case 1 -> "nanoseconds";
            case 1000 -> "microseconds";
            case 1_000_000 -> "milliseconds";
            default -> "seconds";
        };
    }

    private @Nullable String fill(ElementType element, boolean canBeMissing) {
        String given = options.fill();
        boolean text = element.kind() == Kind.TEXT;
        if (given != null
                && (!canBeMissing || !(text || valueType.is(LogicalTypeFamily.EXACT_NUMERIC)))) {
            throw invalid("only integers and strings that can be missing take a 'fill-value'");
        }
        if (!canBeMissing) {
            return null;
        }
        if (text || element.kind() == Kind.FLOAT) {
            return text ? Objects.requireNonNullElse(given, MISSING_TEXT) : "NaN";
        }
        BigInteger count = BigInteger.ONE.shiftLeft(Byte.SIZE * element.width());
        BigInteger least =
                element.kind() == Kind.UINT ? BigInteger.ZERO : count.shiftRight(1).negate();
        BigInteger most = least.add(count).subtract(BigInteger.ONE);
        if (given == null) {
            return element.kind() == Kind.UINT ? MISSING_UINT64 : least.toString();
        }
        BigInteger value = given.matches("[+-]?[0-9]{1,20}") ? new BigInteger(given) : null;
        if (value == null || value.compareTo(least) < 0 || value.compareTo(most) > 0) {
            throw invalid(
                    "its 'fill-value' must be an integer from "
                            + least
                            + " to "
                            + most
                            + ", but is '"
                            + given
                            + "'");
        }
        return value.toString();
    }

    private int length(boolean isArray) {
        Integer length = options.length();
        if (!isArray) {
            if (length != null) {
                throw invalid("only an ARRAY takes a 'length'");
            }
            return 0;
        }
        if (length == null || length < 1 || length > Limits.MAX_ARRAY_LENGTH) {
            throw invalid(
                    "an ARRAY needs 'fields."
                            + name
                            + ".length', from 1 to "
                            + Limits.MAX_ARRAY_LENGTH);
        }
        return length;
    }

    private ValidationException invalid(String problem) {
        return new ValidationException(
                "The column '" + name + "' cannot be written to Zarr: " + problem + ".");
    }
}
