package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.ndarray.codec.ByteSwap;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.ElementType;

import com.fasterxml.jackson.databind.JsonNode;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A Zarr data type.
 *
 * @param complex whether a cell is two elements, which the variable shows as one more dimension
 * @param timeUnit for datetime64 and timedelta64, the unit as CF spells it; else empty
 * @param datetime whether it is datetime64
 */
record ZarrType(
        ElementType element,
        boolean bigEndian,
        boolean complex,
        String timeUnit,
        boolean datetime) {

    private static final Pattern NUMPY =
            Pattern.compile("([<>|=]?)([a-zA-Z])(\\d{0,8})(?:\\[(\\d{0,9})(\\w+)])?");
    private static final Pattern SIZED_NAME =
            Pattern.compile("(int|uint|float|complex)(8|16|32|64|128)");
    private static final Map<String, String> TIME_UNITS =
            Map.of(
                    "Y",
                    "calendar_years",
                    "M",
                    "calendar_months",
                    "W",
                    "weeks",
                    "D",
                    "days",
                    "h",
                    "hours",
                    "m",
                    "minutes",
                    "s",
                    "seconds",
                    "ms",
                    "milliseconds",
                    "us",
                    "microseconds",
                    "ns",
                    "nanoseconds");

    static ZarrType plain(ElementType element) {
        return new ZarrType(
                element, /* bigEndian= */ false, /* complex= */ false, "", /* datetime= */ false);
    }

    /** From NumPy's notation, such as {@code <f4}, or its name, such as {@code float32}. */
    static ZarrType ofNumpy(String dtype) throws IOException {
        Matcher named = SIZED_NAME.matcher(dtype);
        if (named.matches()) {
            return ofNumpy(dtype.substring(0, 1) + Integer.parseInt(named.group(2)) / Byte.SIZE);
        }
        Matcher parts = NUMPY.matcher(dtype);
        if (!parts.matches()) {
            throw unsupported(dtype);
        }
        String code = parts.group(2);
        int size = parts.group(3).isEmpty() ? 0 : Integer.parseInt(parts.group(3));
        ElementType element =
                switch (code + (code.matches("[SUO]") ? "" : size)) {
                    case "b1" -> new ElementType(ElementType.Kind.BOOL, 1);
                    case "i1", "i2", "i4", "i8", "M8", "m8" ->
                            new ElementType(ElementType.Kind.INT, size);
                    case "u1", "u2", "u4", "u8" -> new ElementType(ElementType.Kind.UINT, size);
                    case "f2", "f4", "f8" -> new ElementType(ElementType.Kind.FLOAT, size);
                    case "c8", "c16" -> new ElementType(ElementType.Kind.FLOAT, size / 2);
                    case "S" -> new ElementType(ElementType.Kind.CHARS, size);
                    case "U" -> new ElementType(ElementType.Kind.UNICODE, size * Integer.BYTES);
                    case "O" -> ElementType.TEXT;
                    default -> throw unsupported(dtype);
                };
        String timeUnit = "";
        if (code.matches("[Mm]")) {
            String unit = parts.group(5) == null ? null : TIME_UNITS.get(parts.group(5));
            if (unit == null) {
                throw unsupported(dtype);
            }
            timeUnit = parts.group(4).matches("1?") ? unit : parts.group(4) + " " + unit;
        }
        if (element.width() == 0) {
            throw unsupported(dtype);
        }
        return new ZarrType(
                element, parts.group(1).equals(">"), code.equals("c"), timeUnit, code.equals("M"));
    }

    static ZarrType ofVersion3(JsonNode dataType) throws IOException {
        String name = ZarrJson.name(dataType);
        JsonNode configuration = dataType.path("configuration");
        int length = configuration.path("length_bytes").asInt();
        String unit =
                "["
                        + configuration.path("scale_factor").asInt(1)
                        + configuration.path("unit").asText().replace('μ', 'u')
                        + "]";
        return ofNumpy(
                switch (name) {
                    case "bool" -> "b1";
                    case "string", "bytes", "variable_length_bytes" -> "O";
                    case "fixed_length_utf32" -> "U" + length / Integer.BYTES;
                    case "null_terminated_bytes" -> "S" + length;
                    case "numpy.datetime64" -> "M8" + unit;
                    case "numpy.timedelta64" -> "m8" + unit;
                    default -> name;
                });
    }

    ZarrType withOrder(boolean big) {
        return new ZarrType(element, big, complex, timeUnit, datetime);
    }

    int cellWidth() {
        return element.width() * (complex ? 2 : 1);
    }

    /** Whether the smallest int64 is NumPy's NaT. */
    boolean hasNotATime() {
        return !timeUnit.isEmpty();
    }

    /** The attributes, plus the CF {@code units} and {@code calendar} that a time type implies. */
    Attributes describe(Attributes attributes) {
        if (datetime) {
            return attributes
                    .with("units", timeUnit + " since 1970-01-01")
                    .with("calendar", "proleptic_gregorian");
        }
        return timeUnit.isEmpty() ? attributes : attributes.with("units", timeUnit);
    }

    /** The codec that puts this type's bytes in order, if it needs one. */
    List<Codec> toLittleEndian() {
        int word =
                element.kind() == ElementType.Kind.UNICODE
                        ? Integer.BYTES
                        : element.isNumber() ? element.width() : 1;
        return bigEndian && word > 1 ? List.of(new ByteSwap(word)) : List.of();
    }

    /** A shape or position with an entry for the complex dimension, if this type adds one. */
    int[] withComplexAxis(int[] entries, int entry) {
        return complex
                ? IntStream.concat(IntStream.of(entries), IntStream.of(entry)).toArray()
                : entries;
    }

    private static IOException unsupported(String dtype) {
        return new IOException("the data type '" + dtype + "' is not supported");
    }
}
