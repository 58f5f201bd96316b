package io.chunkwise.ndarray.filter;

import io.chunkwise.core.filter.Order;
import io.chunkwise.ndarray.cf.Values;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.functions.SqlLikeUtils;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.temporal.ChronoField;
import java.util.regex.Pattern;

/** What a column is compared with. */
@Internal
public sealed interface Literal extends Serializable {

    /** How a non-null value, converted to the column's type, relates to this literal. */
    Order orderOf(Values values, int index, LogicalType type);

    /** The literal of IS NULL and IS NOT NULL, which every non-null value equals. */
    record Anything() implements Literal {
        @Override
        public Order orderOf(Values values, int index, LogicalType type) {
            return Order.EQUAL;
        }
    }

    /** TRUE or FALSE. */
    record Truth(boolean value) implements Literal {
        @Override
        public Order orderOf(Values values, int index, LogicalType type) {
            return Order.of(Boolean.compare(values.longs[index] != 0, value));
        }
    }

    /** The least precise kind of number that takes part in a comparison. */
    enum Precision {
        EXACT,
        DOUBLE,
        FLOAT
    }

    /** A number. */
    record Numeric(BigDecimal value, double approximate, Precision precision) implements Literal {

        /** Flink converts longer decimals with a division that may round the other way. */
        private static final int SAFE_DIGITS = 15;

        @Override
        public Order orderOf(Values values, int index, LogicalType type) {
            if (type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
                return orderOf(values.doubles[index]);
            }
            BigDecimal exact =
                    type.is(LogicalTypeRoot.DECIMAL)
                            ? ((DecimalData) values.objects[index]).toBigDecimal()
                            : BigDecimal.valueOf(values.longs[index]);
            if (precision == Precision.EXACT) {
                return Order.of(exact.compareTo(value));
            }
            // In an IN list, Flink rounds a float literal to a DECIMAL column's scale.
            boolean rounded =
                    type.is(LogicalTypeRoot.DECIMAL)
                            && value.scale() > exact.scale()
                            && exact.subtract(value).abs().compareTo(exact.ulp()) < 0;
            return rounded ? Order.UNSURE : orderOf(exact.doubleValue());
        }

        private Order orderOf(double number) {
            boolean close =
                    precision == Precision.FLOAT
                            ? (float) number == (float) approximate
                            : Math.abs(number - approximate)
                                    <= (value.precision() > SAFE_DIGITS
                                            ? 2 * Math.ulp(approximate)
                                            : 0);
            if (!close) {
                return number < approximate ? Order.BELOW : Order.ABOVE;
            }
            // Against a decimal, Flink puts -0.0 below 0.
            boolean same =
                    Double.compare(number, approximate) == 0 && value.precision() <= SAFE_DIGITS;
            return same && (precision != Precision.FLOAT || (float) number == number)
                    ? Order.EQUAL
                    : Order.UNSURE;
        }
    }

    /** A string. */
    record Text(String value) implements Literal {
        @Override
        public Order orderOf(Values values, int index, LogicalType type) {
            String text = values.objects[index].toString();
            if (text.equals(value)) {
                return Order.EQUAL;
            }
            // Flink may pad a CHAR with blanks before it compares.
            return text.stripTrailing().equals(value.stripTrailing())
                    ? Order.UNSURE
                    : Order.of(text.compareTo(value));
        }
    }

    /**
     * A LIKE pattern. A string that matches counts as equal to the literal, and any other string as
     * above it.
     */
    record Like(Pattern regex) implements Literal {
        static Like of(String pattern) {
            return new Like(Pattern.compile(SqlLikeUtils.sqlToRegexLike(pattern, null)));
        }

        @Override
        public Order orderOf(Values values, int index, LogicalType type) {
            String text = values.objects[index].toString();
            // Flink matches some patterns by bytes and others by a regular expression.
            if (text.chars().anyMatch(c -> c < ' ' || Character.isSurrogate((char) c))) {
                return Order.UNSURE;
            }
            return regex.matcher(text).matches() ? Order.EQUAL : Order.ABOVE;
        }
    }

    /**
     * A date or a time.
     *
     * @param zone the time zone in which the column's instants become local times
     * @param wholeDays whether the column is cast to DATE
     * @param digits the fewest fractional digits of any type that takes part
     */
    record Time(LocalDateTime value, ZoneId zone, boolean wholeDays, int digits)
            implements Literal {
        @Override
        public Order orderOf(Values values, int index, LogicalType type) {
            LocalDateTime time =
                    type.is(LogicalTypeRoot.DATE)
                            ? LocalDate.ofEpochDay(values.longs[index]).atStartOfDay()
                            : LocalDateTime.ofInstant(
                                    ((TimestampData) values.objects[index]).toInstant(), zone);
            if (wholeDays) {
                time = time.toLocalDate().atStartOfDay();
            }
            LocalDateTime cut = truncate(time);
            boolean rounded = !cut.equals(time) || !truncate(value).equals(value);
            return rounded && cut.equals(truncate(value))
                    ? Order.UNSURE
                    : Order.of(time.compareTo(value));
        }

        private LocalDateTime truncate(LocalDateTime time) {
            return time.minusNanos(
                    time.get(ChronoField.NANO_OF_SECOND) % (long) Math.pow(10, 9 - digits));
        }
    }
}
