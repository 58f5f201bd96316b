package io.chunkwise.index.table;

import io.chunkwise.index.row.ArrowTypes;

import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.utils.EncodingUtils;

import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.util.Locale;

/** Writes a literal in Lance's SQL, if Lance compares a column with the literal as Flink does. */
final class LanceLiterals {

    private static final DateTimeFormatter TIMESTAMP =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSSSS", Locale.ROOT);

    /** Lance parses a timestamp as nanoseconds, which reach no further. */
    private static final int FIRST_YEAR = 1678;

    private static final int LAST_YEAR = 2261;
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    private LanceLiterals() {}

    /**
     * @param ordering whether the comparison is one of order, and not of equality
     */
    static @Nullable String of(ValueLiteralExpression literal, ArrowType column, boolean ordering) {
        LogicalType type = literal.getOutputDataType().getLogicalType();
        Object value = literal.getValueAs(type.getDefaultConversion()).orElse(null);
        if (value instanceof Boolean && column instanceof ArrowType.Bool && !ordering) {
            return value.toString();
        }
        if (value instanceof String text
                && (column instanceof ArrowType.Utf8 || column instanceof ArrowType.LargeUtf8)) {
            return string(text);
        }
        if (value instanceof Number number && column instanceof ArrowType.FloatingPoint floats) {
            return floating(number, floats);
        }
        if (value instanceof Number && type.is(LogicalTypeFamily.EXACT_NUMERIC)) {
            return exact(new BigDecimal(value.toString()), column);
        }
        if (value instanceof LocalDate date
                && column instanceof ArrowType.Date days
                && days.getUnit() == DateUnit.DAY) {
            return isInRange(date) ? "DATE '" + date + "'" : null;
        }
        if (value instanceof LocalDateTime time
                && column instanceof ArrowType.Timestamp stored
                && stored.getTimezone() == null) {
            return timestamp(time, ArrowTypes.ticksPerSecond(stored.getUnit()));
        }
        return null;
    }

    private static @Nullable String string(String text) {
        // Lance's parser drops a quote that follows a backslash or another quote.
        boolean misparsed = text.contains("\\'") || text.contains("''");
        return misparsed ? null : "'" + EncodingUtils.escapeSingleQuotes(text) + "'";
    }

    /** Zero is left to Flink, since Lance tells -0.0 from 0.0. */
    private static @Nullable String floating(Number number, ArrowType.FloatingPoint column) {
        double value = number.doubleValue();
        boolean sameValue =
                column.getPrecision() == FloatingPointPrecision.DOUBLE
                        || (column.getPrecision() == FloatingPointPrecision.SINGLE
                                && (float) value == value);
        return sameValue && value != 0 && Double.isFinite(value) ? Double.toString(value) : null;
    }

    private static @Nullable String exact(BigDecimal value, ArrowType column) {
        BigDecimal digits = value.stripTrailingZeros();
        if (column instanceof ArrowType.Int integers && digits.scale() <= 0) {
            BigInteger whole = digits.toBigInteger();
            boolean fits =
                    whole.abs().bitLength() < integers.getBitWidth()
                            && (integers.getIsSigned() || whole.signum() >= 0);
            return fits ? whole.toString() : null;
        }
        if (column instanceof ArrowType.Decimal decimals
                && decimals.getBitWidth() == 2 * Long.SIZE
                && digits.scale() <= decimals.getScale()) {
            BigDecimal scaled = digits.setScale(decimals.getScale(), RoundingMode.UNNECESSARY);
            return scaled.precision() <= decimals.getPrecision()
                    ? String.format(
                            Locale.ROOT,
                            "DECIMAL(%d,%d) '%s'",
                            decimals.getPrecision(),
                            decimals.getScale(),
                            scaled.toPlainString())
                    : null;
        }
        return null;
    }

    private static @Nullable String timestamp(LocalDateTime time, long ticksPerSecond) {
        int digits = (int) Math.log10((double) ticksPerSecond);
        return isInRange(time.toLocalDate())
                        && time.get(ChronoField.NANO_OF_SECOND)
                                        % (NANOS_PER_SECOND / ticksPerSecond)
                                == 0
                ? "TIMESTAMP(" + digits + ") '" + TIMESTAMP.format(time) + "'"
                : null;
    }

    private static boolean isInRange(LocalDate date) {
        return date.getYear() >= FIRST_YEAR && date.getYear() <= LAST_YEAR;
    }
}
