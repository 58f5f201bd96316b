package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;

import com.fasterxml.jackson.databind.JsonNode;

import java.io.IOException;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Base64;

/** The JSON spellings of {@code fill_value}. */
final class FillValues {

    private FillValues() {}

    /** Whether there is a fill value. zarr-python 2 writes 0 for strings that have none. */
    static boolean isGiven(JsonNode fill, ZarrType type) {
        boolean numeric =
                type.element().isNumber() || type.element().kind() == ElementType.Kind.BOOL;
        return numeric ? !fill.isNull() && !fill.isMissingNode() : fill.isTextual();
    }

    /**
     * A chunk full of the fill value; of zeros or NaT if there is none, as zarr-python reads it.
     */
    static Cells cells(JsonNode fill, ZarrType type, int rank) throws IOException {
        ElementType element = type.element();
        int[] strides = type.withComplexAxis(new int[rank], element.width());
        boolean given = isGiven(fill, type);
        if (element.kind() == ElementType.Kind.TEXT) {
            return Cells.of(new String[] {given ? fill.asText() : ""}, strides);
        }
        byte[] cell = new byte[type.cellWidth()];
        if (!given) {
            if (type.hasNotATime()) {
                element.putLong(cell, 0, Long.MIN_VALUE);
            }
        } else if (type.complex() && fill.isArray()) {
            element.putDouble(cell, 0, floating(fill.path(0), element));
            element.putDouble(cell, element.width(), floating(fill.path(1), element));
        } else {
            Object value = value(fill, type);
            if (value instanceof String text) {
                cell = element.encode(text);
            } else if (value instanceof Double number) {
                element.putDouble(cell, 0, number);
            } else {
                element.putLong(cell, 0, ((Number) value).longValue());
            }
        }
        return Cells.of(Bytes.wrap(cell), strides);
    }

    /** A given fill value as a String, Double or BigInteger. */
    static Object value(JsonNode fill, ZarrType type) throws IOException {
        ElementType element = type.element();
        try {
            return switch (element.kind()) {
                case FLOAT -> floating(fill, element);
                case BOOL -> fill.asBoolean() ? BigInteger.ONE : BigInteger.ZERO;
                case INT, UINT -> integer(fill, type);
                case CHARS ->
                        element.stringAt(
                                Arrays.copyOf(
                                        Base64.getDecoder().decode(fill.asText()), element.width()),
                                0);
                case UNICODE, TEXT, OPAQUE -> fill.asText();
            };
        } catch (IllegalArgumentException e) {
            throw invalid(fill);
        }
    }

    private static BigInteger integer(JsonNode fill, ZarrType type) throws IOException {
        if (type.hasNotATime() && fill.asText().equals("NaT")) {
            return BigInteger.valueOf(Long.MIN_VALUE);
        }
        if (!fill.canConvertToExactIntegral()) {
            throw invalid(fill);
        }
        return fill.bigIntegerValue();
    }

    private static double floating(JsonNode fill, ElementType element) throws IOException {
        String text = fill.asText();
        if (fill.isNumber() || text.matches("NaN|-?Infinity")) {
            return Double.parseDouble(text);
        }
        if (!text.matches("0x\\p{XDigit}{" + 2 * element.width() + "}")) {
            throw invalid(fill);
        }
        byte[] bits = new byte[element.width()];
        element.putLong(bits, 0, Long.parseUnsignedLong(text.substring(2), 16));
        return element.doubleAt(bits, 0);
    }

    private static IOException invalid(JsonNode fill) {
        return new IOException("the fill value " + fill + " does not fit the data type");
    }
}
