package io.chunkwise.cli;

import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;

import org.jspecify.annotations.Nullable;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** One column of a CSV file. Its type is the first {@link Kind} that all of its values fit. */
final class CsvColumn {

    /** These words mean NULL, except in a column of text. */
    private static final Set<String> MISSING = Set.of("NA", "N/A", "#N/A", "NaN", "nan", "NULL");

    /** A leading zero marks a code, such as a station's, which a number would lose. */
    private static final Pattern INTEGER = Pattern.compile("[+-]?(0|[1-9]\\d*)");

    private static final Pattern NUMBER =
            Pattern.compile("[+-]?((0|[1-9]\\d*)(\\.\\d*)?|\\.\\d+)([eE][+-]?\\d+)?");

    /** A double holds every integer of up to this many digits. */
    private static final int EXACT_DIGITS = 15;

    private enum Kind {
        /** Integers are read as doubles too, so that averages and ratios keep their fractions. */
        DOUBLE(DataTypes.DOUBLE()),
        BIGINT(DataTypes.BIGINT()),
        BOOLEAN(DataTypes.BOOLEAN()),
        DATE(DataTypes.DATE()),
        TIMESTAMP(DataTypes.TIMESTAMP(6)),
        STRING(DataTypes.STRING());

        @SuppressWarnings("ImmutableEnumChecker") // Flink's types are immutable.
        private final DataType type;

        Kind(DataType type) {
            this.type = type;
        }
    }

    private final String name;
    private final boolean decimalComma;
    private final Set<Kind> possibleKinds = EnumSet.allOf(Kind.class);
    private boolean hasComma;
    private boolean hasPoint;

    /**
     * @param decimalComma whether 1,5 may be a number, as where spreadsheets separate by semicolons
     */
    CsvColumn(String name, boolean decimalComma) {
        this.name = name;
        this.decimalComma = decimalComma;
    }

    String name() {
        return name;
    }

    LogicalType type() {
        return kind().type.getLogicalType();
    }

    void observe(String field) {
        if (!isMissing(field)) {
            possibleKinds.removeIf(kind -> convert(kind, field) == null);
            hasComma |= field.contains(",");
            hasPoint |= field.contains(".");
            // In a column that also holds 1,5, the point in 1.234 may be a thousands separator.
            if (hasComma && hasPoint) {
                possibleKinds.remove(Kind.DOUBLE);
            }
        }
    }

    /** The field as Flink's CSV format reads the column's type, or null if it is missing. */
    @Nullable String normalise(String field) {
        return kind() != Kind.STRING && isMissing(field) ? null : convert(kind(), field);
    }

    private Kind kind() {
        return possibleKinds.iterator().next();
    }

    private static boolean isMissing(String field) {
        return field.isBlank() || MISSING.contains(field.strip());
    }

    /**
     * The field in the form that Flink's CSV format reads, or null if it is not a value of the
     * kind.
     */
    private @Nullable String convert(Kind kind, String field) {
        String text = field.strip();
        try {
            return switch (kind) {
                case DOUBLE -> number(decimalComma ? text.replace(',', '.') : text);
                case BIGINT ->
                        INTEGER.matcher(text).matches() ? Long.valueOf(text).toString() : null;
                case BOOLEAN ->
                        text.matches("(?i)true|false") ? text.toLowerCase(Locale.ROOT) : null;
                case DATE -> LocalDate.parse(text).toString();
                case TIMESTAMP -> ValueText.literal(time(text));
                case STRING -> field;
            };
        } catch (NumberFormatException | DateTimeException e) {
            return null;
        }
    }

    private static @Nullable String number(String text) {
        boolean inexact =
                INTEGER.matcher(text).matches()
                        && text.replaceFirst("^[+-]", "").length() > EXACT_DIGITS;
        return !inexact && NUMBER.matcher(text).matches() ? Double.valueOf(text).toString() : null;
    }

    /**
     * A time with an offset is converted to UTC, so that it can be joined with a dataset's times.
     */
    private static LocalDateTime time(String text) {
        String iso = text.replaceFirst(" ", "T");
        TemporalAccessor time =
                DateTimeFormatter.ISO_DATE_TIME.parseBest(
                        iso.contains("T") ? iso : iso + "T00:00",
                        OffsetDateTime::from,
                        LocalDateTime::from);
        return time instanceof OffsetDateTime offset
                ? offset.withOffsetSameInstant(ZoneOffset.UTC).toLocalDateTime()
                : (LocalDateTime) time;
    }
}
