package io.chunkwise.ndarray.row;

import io.chunkwise.ndarray.cf.CfCalendar;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.TimePart;
import io.chunkwise.ndarray.cf.UnfitValueException;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Origin;

import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import com.fasterxml.jackson.core.io.NumberOutput;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;

/**
 * Turns decoded values into a column's SQL type, in place. Integers, booleans and dates end in
 * {@code longs}, floats in {@code doubles}, and the rest as Flink's data structures in {@code
 * objects}.
 */
final class Conversion {

    private static final long FIRST_SQL_DAY = LocalDate.of(0, 1, 1).toEpochDay();
    private static final long LAST_SQL_DAY = LocalDate.of(9999, 12, 31).toEpochDay();

    /** Converts the non-null value at an index. */
    @FunctionalInterface
    private interface Step {
        void apply(Values values, int index);
    }

    private final LogicalType type;
    private final Origin origin;
    private final @Nullable Step step;

    Conversion(Column column) {
        this.type = column.valueType();
        this.origin = column.origin();
        this.step =
                switch (origin.kind()) {
                    case BOOLEAN -> null;
                    case INTEGER, UNSIGNED_LONG -> fromInteger();
                    case FLOAT -> fromFloat(((Origin.Stored) origin).field());
                    case TEXT ->
                            (values, i) -> values.objects[i] = string((String) values.objects[i]);
                    case TIME -> fromTime((Origin.Stored) origin);
                };
    }

    /**
     * @throws UnfitValueException if a value does not fit the type
     */
    void apply(Values values, int count) {
        if (step == null && type.isNullable()) {
            return;
        }
        for (int i = 0; i < count; i++) {
            if (values.nulls[i]) {
                require(type.isNullable(), "NULL");
            } else if (step != null) {
                step.apply(values, i);
            }
        }
    }

    private @Nullable Step fromInteger() {
        boolean unsigned = origin.kind() == ValueKind.UNSIGNED_LONG;
        if (type instanceof DecimalType decimal) {
            return (values, i) -> {
                BigDecimal exact = exact(values.longs[i]);
                DecimalData converted =
                        DecimalData.fromBigDecimal(
                                exact, decimal.getPrecision(), decimal.getScale());
                require(converted != null, exact);
                values.objects[i] = converted;
            };
        }
        if (type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
            int significandBits = type.is(LogicalTypeRoot.FLOAT) ? 24 : 53;
            if (origin instanceof Origin.Stored stored
                    && stored.field().type().width() * Byte.SIZE <= significandBits) {
                return (values, i) -> values.doubles[i] = (double) values.longs[i];
            }
            return (values, i) -> {
                long value = values.longs[i];
                long magnitude = unsigned ? value : Math.abs(value);
                if (Long.SIZE
                                - Long.numberOfLeadingZeros(magnitude)
                                - Long.numberOfTrailingZeros(magnitude)
                        > significandBits) {
                    throw unfit(exact(value));
                }
                values.doubles[i] = unsigned && value < 0 ? (value >>> 1) * 2.0 : (double) value;
            };
        }
        long max =
                switch (type.getTypeRoot()) {
                    case TINYINT -> Byte.MAX_VALUE;
                    case SMALLINT -> Short.MAX_VALUE;
                    case INTEGER -> Integer.MAX_VALUE;
                    default -> Long.MAX_VALUE;
                };
        long min = unsigned ? 0 : -max - 1;
        return min == Long.MIN_VALUE
                ? null
                : (values, i) -> {
                    if (values.longs[i] < min || values.longs[i] > max) {
                        throw unfit(exact(values.longs[i]));
                    }
                };
    }

    private @Nullable Step fromFloat(Field field) {
        int width = field.variable().type().width();
        if (type.is(LogicalTypeRoot.DOUBLE)) {
            boolean isFloat32Coordinate =
                    field.role() == Field.Role.DIMENSION_COORDINATE
                            && width == Float.BYTES
                            && !field.isPacked();
            return isFloat32Coordinate
                    ? (values, i) -> values.doubles[i] = shortestDecimal((float) values.doubles[i])
                    : null;
        }
        if (!field.isPacked() && width <= Float.BYTES) {
            return null;
        }
        // Unpacked values were never exact, so they may be rounded. A stored double must lose no
        // digits.
        return (values, i) -> {
            double value = values.doubles[i];
            float narrow = (float) value;
            if (narrow != value
                    && (field.isPacked()
                            ? Float.isInfinite(narrow)
                            : shortestDecimal(narrow) != value)) {
                throw unfit(value);
            }
            values.doubles[i] = narrow;
        };
    }

    private Step fromTime(Origin.Stored time) {
        CfCalendar calendar = time.field().calendar();
        if (type.is(LogicalTypeFamily.CHARACTER_STRING)) {
            return (values, i) ->
                    values.objects[i] =
                            string(
                                    time.part() == TimePart.DATE
                                            ? calendar.day(
                                                            values.longs[i]
                                                                    / CfCalendar.MICROS_PER_DAY)
                                                    .toString()
                                            : calendar.format(values.longs[i]));
        }
        if (type.is(LogicalTypeRoot.DATE)) {
            return (values, i) -> values.longs[i] = sqlDay(calendar, values.longs[i]);
        }
        long unit = (long) Math.pow(10, Math.max(0, 6 - LogicalTypeChecks.getPrecision(type)));
        return (values, i) -> {
            long ofDay = Math.floorMod(values.longs[i], CfCalendar.MICROS_PER_DAY) / unit * unit;
            long millis =
                    sqlDay(calendar, values.longs[i]) * (CfCalendar.MICROS_PER_DAY / 1000)
                            + ofDay / 1000;
            values.objects[i] = TimestampData.fromEpochMillis(millis, (int) (ofDay % 1000) * 1000);
        };
    }

    private long sqlDay(CfCalendar calendar, long micros) {
        try {
            long day = calendar.sqlDay(Math.floorDiv(micros, CfCalendar.MICROS_PER_DAY));
            if (day >= FIRST_SQL_DAY && day <= LAST_SQL_DAY) {
                return day;
            }
            throw unfit(calendar.format(micros));
        } catch (DateTimeException e) {
            throw unfit(calendar.format(micros));
        }
    }

    private StringData string(String text) {
        int longest = LogicalTypeChecks.getLength(type);
        if (text.length() > longest && text.codePointCount(0, text.length()) > longest) {
            throw unfit("'" + text + "'");
        }
        return StringData.fromString(text);
    }

    private BigDecimal exact(long value) {
        return value < 0 && origin.kind() == ValueKind.UNSIGNED_LONG
                ? new BigDecimal(Long.toUnsignedString(value))
                : BigDecimal.valueOf(value);
    }

    /** Java 17's own {@code Float.toString} sometimes prints a digit too many. */
    private static double shortestDecimal(float value) {
        return Double.parseDouble(NumberOutput.toString(value, true));
    }

    private void require(boolean fits, Object value) {
        if (!fits) {
            throw unfit(value);
        }
    }

    private UnfitValueException unfit(Object value) {
        return new UnfitValueException(
                "the value " + value + " does not fit " + type.asSummaryString());
    }
}
