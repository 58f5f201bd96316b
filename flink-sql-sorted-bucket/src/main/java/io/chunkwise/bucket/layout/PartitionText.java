package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.key.SortKey;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.Locale;

/** Single values as Spark writes them in the names of partitions. */
@Internal
public final class PartitionText {

    private static final DateTimeFormatter TIMESTAMP =
            new DateTimeFormatterBuilder()
                    .append(DateTimeFormatter.ISO_LOCAL_DATE)
                    .appendPattern(" HH:mm:ss")
                    .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
                    .toFormatter(Locale.ROOT);

    private PartitionText() {}

    /**
     * Whether a partition column may have this type. An instant's text would depend on the writer's
     * time zone, and bytes have no text.
     */
    public static boolean supports(LogicalType type) {
        return SortKey.supports(type)
                && !type.is(LogicalTypeFamily.BINARY_STRING)
                && !type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
    }

    /** The value in Flink's internal form, or null if the text is no value of the type. */
    public static @Nullable Object parse(LogicalType type, String text) {
        try {
            return switch (type.getTypeRoot()) {
                case BOOLEAN -> text.matches("(?i)true|false") ? Boolean.valueOf(text) : null;
                case TINYINT -> Byte.valueOf(text);
                case SMALLINT -> Short.valueOf(text);
                case INTEGER -> Integer.valueOf(text);
                case BIGINT -> Long.valueOf(text);
                case FLOAT -> Float.valueOf(text);
                case DOUBLE -> Double.valueOf(text);
                case DECIMAL -> decimal((DecimalType) type, new BigDecimal(text));
                case DATE -> Math.toIntExact(LocalDate.parse(text).toEpochDay());
                case TIMESTAMP_WITHOUT_TIME_ZONE ->
                        TimestampData.fromLocalDateTime(LocalDateTime.parse(text, TIMESTAMP));
                case CHAR, VARCHAR -> StringData.fromString(text);
                default -> null;
            };
        } catch (NumberFormatException | ArithmeticException | DateTimeException e) {
            return null;
        }
    }

    public static String format(LogicalType type, Object value) {
        if (value instanceof TimestampData time) {
            return format(time.toLocalDateTime());
        }
        return type.is(LogicalTypeRoot.DATE)
                ? LocalDate.ofEpochDay((Integer) value).toString()
                : value.toString();
    }

    public static String format(LocalDateTime time) {
        return TIMESTAMP.format(time);
    }

    private static @Nullable DecimalData decimal(DecimalType type, BigDecimal value) {
        BigDecimal bare = value.stripTrailingZeros();
        return bare.scale() > type.getScale() || bare.scale() < -type.getPrecision()
                ? null
                : DecimalData.fromBigDecimal(bare, type.getPrecision(), type.getScale());
    }
}
