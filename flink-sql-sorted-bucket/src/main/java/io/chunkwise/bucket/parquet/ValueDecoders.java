package io.chunkwise.bucket.parquet;

import io.chunkwise.bucket.key.SortKey;

import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongFunction;

import static org.apache.flink.util.Preconditions.checkArgument;

/** Decides whether a stored column may be read as a declared type, and how. */
final class ValueDecoders {

    static final int JULIAN_DAY_OF_EPOCH = 2_440_588;
    static final long MILLIS_PER_DAY = 86_400_000;
    static final int NANOS_PER_MILLI = 1_000_000;

    // From this day and this instant on, Spark's legacy calendar agrees with ISO's.
    private static final long FIRST_SAFE_DAY = LocalDate.of(1582, 10, 15).toEpochDay();
    private static final long FIRST_SAFE_MILLI =
            Instant.parse("1900-01-01T00:00:00Z").toEpochMilli();

    private static final List<LogicalTypeRoot> INTEGERS =
            List.of(
                    LogicalTypeRoot.TINYINT,
                    LogicalTypeRoot.SMALLINT,
                    LogicalTypeRoot.INTEGER,
                    LogicalTypeRoot.BIGINT);

    private final boolean legacyCalendar;
    private final boolean legacyInt96;

    /**
     * @param properties the footer's properties, which name the Spark version. Spark changed its
     *     calendar in 3.0, and for INT96 in 3.1.
     */
    ValueDecoders(Map<String, String> properties) {
        boolean fromSpark = properties.containsKey("org.apache.spark.sql.parquet.row.metadata");
        String version = properties.getOrDefault("org.apache.spark.version", fromSpark ? "2." : "");
        boolean old = version.startsWith("2.");
        legacyCalendar = old || properties.containsKey("org.apache.spark.legacyDateTime");
        legacyInt96 =
                old
                        || version.startsWith("3.0.")
                        || properties.containsKey("org.apache.spark.legacyINT96");
    }

    /**
     * @param key whether rows are hashed or ordered by the column, so that the declared type must
     *     change neither hash nor order
     */
    ValueDecoder of(String column, PrimitiveType stored, LogicalType declared, boolean key) {
        LogicalType natural =
                ParquetSchemas.isUntyped(stored) && SortKey.supports(declared)
                        ? declared
                        : ParquetSchemas.toFlink(column, stored);
        checkArgument(
                holds(declared, natural) && (!key || hashesAlike(declared, natural)),
                "the %s '%s' is %s in the file, but is declared as %s",
                key ? "key column" : "column",
                column,
                natural.copy(true).asSummaryString(),
                declared.copy(true).asSummaryString());
        PrimitiveTypeName physical = stored.getPrimitiveTypeName();
        return switch (declared.getTypeRoot()) {
            case BOOLEAN -> ValueDecoder.ofLongs(declared, in -> in.readBoolean() ? 1 : 0);
            case TINYINT, SMALLINT, INTEGER, BIGINT -> integers(physical, natural, declared);
            case FLOAT, DOUBLE ->
                    physical == PrimitiveTypeName.DOUBLE
                            ? ValueDecoder.ofDoubles(declared, ValuesReader::readDouble)
                                    .withBulk(PlainValues::readDoubles)
                            : ValueDecoder.ofDoubles(declared, in -> readFloat(physical, in));
            case CHAR, VARCHAR ->
                    ValueDecoder.ofObjects(
                                    declared, in -> StringData.fromBytes(in.readBytes().getBytes()))
                            .withBulk(PlainValues::readStrings);
            case DATE -> ValueDecoder.ofLongs(declared, in -> date(column, in.readInteger()));
            case DECIMAL -> decimals(stored, (DecimalType) natural, (DecimalType) declared);
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    timestamps(column, natural, physical == PrimitiveTypeName.INT96, declared, key);
            default -> ValueDecoder.ofObjects(declared, in -> in.readBytes().getBytes());
        };
    }

    private static boolean holds(LogicalType declared, LogicalType natural) {
        if (declared instanceof DecimalType wide && natural instanceof DecimalType narrow) {
            return wide.getScale() >= narrow.getScale()
                    && wide.getPrecision() - wide.getScale()
                            >= narrow.getPrecision() - narrow.getScale();
        }
        if (INTEGERS.contains(natural.getTypeRoot())) {
            return INTEGERS.indexOf(declared.getTypeRoot())
                    >= INTEGERS.indexOf(natural.getTypeRoot());
        }
        return declared.is(natural.getTypeRoot())
                || (declared.is(LogicalTypeRoot.DOUBLE) && natural.is(LogicalTypeRoot.FLOAT))
                || (isBytes(declared) && isBytes(natural))
                || (declared.is(LogicalTypeFamily.TIMESTAMP)
                        && natural.is(LogicalTypeFamily.TIMESTAMP)
                        && SortKey.supports(declared));
    }

    private static boolean isBytes(LogicalType type) {
        return type.isAnyOf(LogicalTypeFamily.CHARACTER_STRING, LogicalTypeFamily.BINARY_STRING);
    }

    private static boolean hashesAlike(LogicalType declared, LogicalType natural) {
        if (declared instanceof DecimalType wide && natural instanceof DecimalType narrow) {
            return wide.getScale() == narrow.getScale()
                    && DecimalData.isCompact(wide.getPrecision())
                            == DecimalData.isCompact(narrow.getPrecision());
        }
        return declared.is(natural.getTypeRoot())
                || !declared.isAnyOf(LogicalTypeRoot.BIGINT, LogicalTypeRoot.DOUBLE);
    }

    private static ValueDecoder integers(
            PrimitiveTypeName physical, LogicalType natural, LogicalType declared) {
        if (physical == PrimitiveTypeName.INT64) {
            return ValueDecoder.ofLongs(declared, ValuesReader::readLong)
                    .withBulk(PlainValues::readLongs);
        }
        return natural.is(LogicalTypeRoot.BIGINT)
                ? ValueDecoder.ofLongs(declared, in -> Integer.toUnsignedLong(in.readInteger()))
                : ValueDecoder.ofLongs(declared, ValuesReader::readInteger);
    }

    private static float readFloat(PrimitiveTypeName physical, ValuesReader in) {
        if (physical == PrimitiveTypeName.FLOAT) {
            return in.readFloat();
        }
        // Half precision has a sign, 5 bits of exponent and 10 of fraction.
        int half = in.readBytes().get2BytesLittleEndian();
        int magnitude = (half & 0x7FFF) << 13;
        float value =
                (half & 0x7C00) == 0x7C00
                        ? Float.intBitsToFloat(magnitude | 0x7F800000)
                        : Float.intBitsToFloat(magnitude) * 0x1p112f;
        return half < 0 ? -value : value;
    }

    private int date(String column, int day) {
        if (legacyCalendar && day < FIRST_SAFE_DAY) {
            throw legacy(column, "a date before 1582-10-15");
        }
        return day;
    }

    private static ValueDecoder decimals(
            PrimitiveType column, DecimalType stored, DecimalType declared) {
        int precision = declared.getPrecision();
        int scale = declared.getScale();
        Function<BigDecimal, Object> fit =
                value -> {
                    DecimalData fitted = DecimalData.fromBigDecimal(value, precision, scale);
                    checkArgument(fitted != null, "the value %s does not fit %s", value, declared);
                    return fitted;
                };
        LongFunction<Object> unscaled =
                DecimalData.isCompact(precision) && scale == stored.getScale()
                        ? value -> DecimalData.fromUnscaledLong(value, precision, scale)
                        : value -> fit.apply(BigDecimal.valueOf(value, stored.getScale()));
        if (column.getLogicalTypeAnnotation()
                instanceof LogicalTypeAnnotation.IntLogicalTypeAnnotation) {
            return ValueDecoder.ofObjects(
                    declared,
                    in -> fit.apply(new BigDecimal(Long.toUnsignedString(in.readLong()))));
        }
        return ValueDecoder.ofObjects(
                declared,
                switch (column.getPrimitiveTypeName()) {
                    case INT32 -> in -> unscaled.apply(in.readInteger());
                    case INT64 -> in -> unscaled.apply(in.readLong());
                    default ->
                            in ->
                                    fit.apply(
                                            new BigDecimal(
                                                    new BigInteger(in.readBytes().getBytes()),
                                                    stored.getScale()));
                });
    }

    private ValueDecoder timestamps(
            String column, LogicalType natural, boolean int96, LogicalType declared, boolean key) {
        long perMilli = (long) Math.pow(10, LogicalTypeChecks.getPrecision(natural) - 3);
        long nanosPerUnit = (long) Math.pow(10, 9 - LogicalTypeChecks.getPrecision(declared));
        boolean legacy =
                int96
                        ? legacyInt96
                        : legacyCalendar
                                && natural.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
        return ValueDecoder.ofObjects(
                declared,
                in -> {
                    long millis;
                    long nanos;
                    if (int96) {
                        int day;
                        if (in instanceof PlainValues plain) {
                            nanos = plain.readLong();
                            day = plain.readInteger();
                        } else {
                            ByteBuffer bytes =
                                    in.readBytes()
                                            .toByteBuffer()
                                            .slice()
                                            .order(ByteOrder.LITTLE_ENDIAN);
                            nanos = bytes.getLong();
                            day = bytes.getInt();
                        }
                        millis = (day - (long) JULIAN_DAY_OF_EPOCH) * MILLIS_PER_DAY;
                        if (day < 0) {
                            // Spark's Julian microseconds overflow after the year 287564. Its
                            // reader overflows back, and so does this.
                            long micros = millis * 1000 + Math.floorDiv(nanos, 1000);
                            millis = Math.floorDiv(micros, 1000);
                            nanos =
                                    Math.floorMod(micros, 1000) * 1000L
                                            + Math.floorMod(nanos, 1000);
                        }
                    } else {
                        long units = in.readLong();
                        millis = Math.floorDiv(units, perMilli * 1000) * 1000;
                        nanos =
                                Math.floorMod(units, perMilli * 1000)
                                        * (NANOS_PER_MILLI / perMilli);
                    }
                    long surplus = Math.floorMod(nanos, nanosPerUnit);
                    if (key && surplus != 0) {
                        throw new IllegalArgumentException(
                                "the key column '" + column + "' has more digits than " + declared);
                    }
                    nanos -= surplus;
                    millis += Math.floorDiv(nanos, NANOS_PER_MILLI);
                    if (legacy && millis < FIRST_SAFE_MILLI) {
                        throw legacy(column, "a time before 1900");
                    }
                    return TimestampData.fromEpochMillis(
                            millis, Math.floorMod(nanos, NANOS_PER_MILLI));
                });
    }

    private static IllegalArgumentException legacy(String column, String what) {
        return new IllegalArgumentException(
                "the column '"
                        + column
                        + "' has "
                        + what
                        + " in Spark's legacy calendar, which is not supported. Write the file again with the rebase mode CORRECTED");
    }
}
