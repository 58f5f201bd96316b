package io.chunkwise.ndarray.filter;

import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.utils.DateTimeUtils;

import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Works out what a column is really compared with, when the planner has put casts around the
 * column.
 *
 * @param types the column's type, and then the target type of each cast
 */
record LiteralTranslator(
        List<LogicalType> types, ValueLiteralExpression literal, ZoneId sessionZone) {

    private static final int MOST_FRACTION_DIGITS = 9;

    /** Null if a cast could change the order of values, or the types are not comparable here. */
    @Nullable Literal translate() {
        LogicalType column = types.get(0);
        if (column.is(LogicalTypeFamily.NUMERIC)) {
            return numeric();
        }
        if (isTime(column)) {
            return time();
        }
        if (column.is(LogicalTypeRoot.BOOLEAN) && types.size() == 1) {
            return literal.getValueAs(Boolean.class).map(Literal.Truth::new).orElse(null);
        }
        boolean text =
                types.stream().allMatch(type -> type.is(LogicalTypeFamily.CHARACTER_STRING))
                        && literalType().is(LogicalTypeFamily.CHARACTER_STRING);
        return text && castsKeepOrder()
                ? new Literal.Text(literal.getValueAs(String.class).orElseThrow())
                : null;
    }

    private @Nullable Literal numeric() {
        Number number = literal.getValueAs(Number.class).orElse(null);
        if (number == null
                || !Double.isFinite(number.doubleValue())
                || !literalType().is(LogicalTypeFamily.NUMERIC)
                || !types.stream().allMatch(type -> type.is(LogicalTypeFamily.NUMERIC))
                || !castsKeepOrder()) {
            return null;
        }
        Literal.Precision precision =
                involves(LogicalTypeRoot.FLOAT)
                        ? Literal.Precision.FLOAT
                        : involves(LogicalTypeRoot.DOUBLE)
                                ? Literal.Precision.DOUBLE
                                : Literal.Precision.EXACT;
        BigDecimal value = new BigDecimal(number.toString()).stripTrailingZeros();
        return new Literal.Numeric(value, value.doubleValue(), precision);
    }

    private @Nullable Literal time() {
        ZoneId zone = ZoneOffset.UTC;
        boolean wholeDays = false;
        for (int i = 1; i < types.size(); i++) {
            LogicalType type = types.get(i);
            if (!isTime(type) || (isInstant(type) && !isInstant(types.get(i - 1)))) {
                return null;
            }
            zone = isInstant(types.get(i - 1)) && !isInstant(type) ? sessionZone : zone;
            wholeDays |= type.is(LogicalTypeRoot.DATE);
        }
        LogicalType compared = types.get(types.size() - 1);
        if (isInstant(compared) != isInstant(literalType())) {
            // Flink may convert either side, which differs where clocks change.
            if (!isInstant(compared) || !sessionZone.getRules().isFixedOffset()) {
                return null;
            }
            zone = sessionZone;
        }
        LocalDateTime value = timeValue(compared);
        // Flink may round either side to the coarsest type, so finer digits decide nothing.
        int digits =
                Stream.concat(types.stream(), Stream.of(literalType()))
                        .filter(type -> type.is(LogicalTypeFamily.TIMESTAMP))
                        .mapToInt(LogicalTypeChecks::getPrecision)
                        .min()
                        .orElse(MOST_FRACTION_DIGITS);
        return value == null ? null : new Literal.Time(value, zone, wholeDays, digits);
    }

    private @Nullable LocalDateTime timeValue(LogicalType compared) {
        boolean dates = compared.is(LogicalTypeRoot.DATE);
        return switch (literalType().getTypeRoot()) {
            case DATE ->
                    dates ? literal.getValueAs(LocalDate.class).orElseThrow().atStartOfDay() : null;
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                    dates ? null : literal.getValueAs(LocalDateTime.class).orElseThrow();
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    LocalDateTime.ofInstant(
                            literal.getValueAs(Instant.class).orElseThrow(), ZoneOffset.UTC);
            case CHAR, VARCHAR -> parse(literal.getValueAs(String.class).orElseThrow(), dates);
            default -> null;
        };
    }

    /**
     * Parses with Flink's own parsers. Returns null for text that they reject, so that Flink
     * reports the error.
     */
    private static @Nullable LocalDateTime parse(String text, boolean date) {
        try {
            if (!date) {
                return DateTimeUtils.parseTimestampData(text, MOST_FRACTION_DIGITS)
                        .toLocalDateTime();
            }
            Integer day = DateTimeUtils.parseDate(text);
            return day == null ? null : LocalDate.ofEpochDay(day).atStartOfDay();
        } catch (DateTimeException | NumberFormatException e) {
            return null;
        }
    }

    private boolean castsKeepOrder() {
        return IntStream.range(1, types.size())
                .allMatch(i -> keepsOrder(types.get(i - 1), types.get(i)));
    }

    private static boolean keepsOrder(LogicalType from, LogicalType to) {
        if (to.is(LogicalTypeFamily.CHARACTER_STRING)) {
            return to.is(LogicalTypeRoot.VARCHAR)
                    && LogicalTypeChecks.getLength(to) >= LogicalTypeChecks.getLength(from);
        }
        if (to.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)
                || from.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
            return to.is(LogicalTypeFamily.APPROXIMATE_NUMERIC);
        }
        int moreScale = LogicalTypeChecks.getScale(to) - LogicalTypeChecks.getScale(from);
        int moreDigits =
                LogicalTypeChecks.getPrecision(to)
                        - LogicalTypeChecks.getPrecision(from)
                        - moreScale;
        // DECIMAL(10, 0) has an INT's digits, but larger values.
        boolean intoInteger = from.is(LogicalTypeRoot.DECIMAL) && !to.is(LogicalTypeRoot.DECIMAL);
        return moreScale >= 0 && moreDigits >= (intoInteger ? 1 : 0);
    }

    private boolean involves(LogicalTypeRoot root) {
        return literalType().is(root) || types.stream().anyMatch(type -> type.is(root));
    }

    private LogicalType literalType() {
        return literal.getOutputDataType().getLogicalType();
    }

    private static boolean isTime(LogicalType type) {
        return isInstant(type)
                || type.isAnyOf(LogicalTypeRoot.DATE, LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE);
    }

    private static boolean isInstant(LogicalType type) {
        return type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
    }
}
