package io.chunkwise.index;

import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A key type, with values in Lance's SQL and in Arrow's layout.
 *
 * @param values a Long holds the bits of a fixed-width value
 */
public record KeyCase(ArrowType type, List<String> literals, List<Object> values) {

    public static List<KeyCase> all() {
        List<String> small = List.of("-128", "-1", "0", "127");
        List<Object> smallValues = List.of(-128L, -1L, 0L, 127L);
        List<String> floats = List.of("-1.5", "-0.0", "0.0", "2.5", "CAST('NaN' AS DOUBLE)");
        List<Double> floatValues =
                List.of(
                        Double.NEGATIVE_INFINITY,
                        -1.5,
                        -0.0,
                        0.0,
                        2.5,
                        Double.NaN,
                        Double.longBitsToDouble(0xFFF8L << 48));
        List<String> texts =
                List.of(
                        "",
                        "a",
                        "a\u0001",
                        "long common prefix 1",
                        "long common prefix 2",
                        "\uFFFD",
                        "😀");
        // Lance's Java library cannot pass a supplementary character in a filter.
        List<String> quoted =
                texts.stream()
                        .map(text -> text.equals("😀") ? "chr(128512)" : "'" + text + "'")
                        .toList();
        return List.of(
                new KeyCase(new ArrowType.Int(8, true), small, smallValues),
                new KeyCase(new ArrowType.Int(16, true), small, smallValues),
                new KeyCase(
                        new ArrowType.Int(32, false),
                        List.of("0", "4294967295"),
                        List.of(0L, 7L, 4294967295L)),
                new KeyCase(
                        new ArrowType.Int(64, true),
                        small,
                        List.of(Long.MIN_VALUE, -1L, 0L, 127L, Long.MAX_VALUE)),
                new KeyCase(new ArrowType.Int(64, false), List.of("0", "7"), List.of(0L, 7L, -1L)),
                new KeyCase(
                        new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE),
                        Stream.of("-1.5", "-0.0", "0.0", "NaN")
                                .map(text -> "CAST('" + text + "' AS FLOAT)")
                                .toList(),
                        floatValues.stream()
                                .<Object>map(
                                        value -> (long) Float.floatToRawIntBits(value.floatValue()))
                                .toList()),
                new KeyCase(
                        new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE),
                        floats,
                        floatValues.stream().<Object>map(Double::doubleToRawLongBits).toList()),
                new KeyCase(
                        new ArrowType.Decimal(38, 2, 128),
                        List.of("DECIMAL(38,2) '-0.01'", "DECIMAL(38,2) '2.50'"),
                        Stream.of("-1e30", "-0.01", "0", "2.5", "1e30")
                                .<Object>map(
                                        text ->
                                                new BigDecimal(text)
                                                        .setScale(2, RoundingMode.UNNECESSARY))
                                .toList()),
                new KeyCase(
                        new ArrowType.Date(DateUnit.DAY),
                        List.of("DATE '1969-12-31'", "DATE '1970-01-01'"),
                        smallValues),
                new KeyCase(
                        new ArrowType.Timestamp(TimeUnit.MICROSECOND, null),
                        List.of(
                                "TIMESTAMP '1969-12-31 23:59:59.999999'",
                                "TIMESTAMP '1970-01-01 00:00:00'"),
                        smallValues),
                new KeyCase(new ArrowType.Utf8(), quoted, List.copyOf(texts)),
                new KeyCase(new ArrowType.LargeUtf8(), quoted, List.copyOf(texts)));
    }

    public LanceJudge create(Path path) {
        return new LanceJudge(path).create("2.1", LanceJudge.idField(), Field.nullable("k", type));
    }

    /** Appends rows with consecutive ids and random keys, some of them NULL. */
    public void append(LanceJudge lance, long firstId, int rows, Random random) {
        lance.append(
                rows,
                batch -> {
                    for (int row = 0; row < rows; row++) {
                        ((BigIntVector) batch.getVector("id")).setSafe(row, firstId + row);
                        int choice = random.nextInt(values.size() + 1);
                        if (choice < values.size()) {
                            set(batch.getVector("k"), row, values.get(choice));
                        }
                    }
                });
    }

    private static void set(FieldVector keys, int row, Object value) {
        if (value instanceof String text) {
            ((VariableWidthFieldVector) keys).setSafe(row, text.getBytes(UTF_8));
        } else if (value instanceof BigDecimal decimal) {
            ((DecimalVector) keys).setSafe(row, decimal);
        } else {
            BaseFixedWidthVector fixed = (BaseFixedWidthVector) keys;
            byte[] bits =
                    ByteBuffer.allocate(Long.BYTES)
                            .order(ByteOrder.LITTLE_ENDIAN)
                            .putLong((Long) value)
                            .array();
            fixed.setIndexDefined(row);
            fixed.getDataBuffer()
                    .setBytes((long) row * fixed.getTypeWidth(), bits, 0, fixed.getTypeWidth());
        }
    }

    @Override
    public String toString() {
        return type.toString();
    }
}
