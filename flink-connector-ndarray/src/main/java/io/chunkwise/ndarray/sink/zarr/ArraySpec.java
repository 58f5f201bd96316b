package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.math.BigInteger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The type, encoding and attributes of a variable to be written. Its shape and chunking are in the
 * {@link StoreLayout}.
 *
 * @param length the elements in each cell, which make a last dimension; 0 for plain values
 * @param attributes those that the user gave, or that came along from a source
 */
@Internal
public record ArraySpec(
        String name,
        ElementType.Kind kind,
        int width,
        int length,
        ValueEncoding values,
        ArrayCoding coding,
        Map<String, Object> attributes)
        implements Serializable {

    private static final Pattern UNFIT_NAME =
            Pattern.compile("^\\.|^__|^zarr\\.json\\z|^\\s|\\s\\z|[/\\\\\\p{Cntrl}]");
    private static final int LONGEST_NAME_BYTES = 255;

    /** Whether a name can be a folder directly inside a store, and is not reserved. */
    public static boolean isValidName(String name) {
        return !name.isEmpty()
                && name.getBytes(UTF_8).length <= LONGEST_NAME_BYTES
                && !UNFIT_NAME.matcher(name).find();
    }

    /** A cell's value as the text that {@link #element} takes. */
    static String textOf(ElementType type, Cells cell) {
        return switch (type.kind()) {
            case BOOL, INT -> Long.toString(type.longAt(cell.bytes(), cell.offset()));
            case UINT -> Long.toUnsignedString(type.longAt(cell.bytes(), cell.offset()));
            case FLOAT -> Double.toString(type.doubleAt(cell.bytes(), cell.offset()));
            case CHARS, UNICODE -> type.stringAt(cell.bytes(), cell.offset());
            case TEXT, OPAQUE -> cell.texts()[0];
        };
    }

    /**
     * Attributes for JSON, in which a float32 is the double of the same value, as xarray writes it.
     */
    public static Map<String, Object> widened(Map<String, Object> attributes) {
        Map<String, Object> wide = new LinkedHashMap<>(attributes);
        UnaryOperator<Object> widen =
                value ->
                        value instanceof Float single
                                ? Double.valueOf(single.doubleValue())
                                : value;
        wide.replaceAll(
                (name, value) ->
                        value instanceof List<?> list
                                ? list.stream().map(widen).toList()
                                : widen.apply(value));
        return wide;
    }

    public ElementType type() {
        return new ElementType(kind, width);
    }

    /** Whether it holds strings of any length, which take memory by their content. */
    public boolean isText() {
        return kind == ElementType.Kind.TEXT;
    }

    /** Whether it holds strings, of a fixed length or not. */
    public boolean holdsStrings() {
        return isText() || kind == ElementType.Kind.CHARS || kind == ElementType.Kind.UNICODE;
    }

    /** The value that NULL is written as, as text; null if none can be missing. */
    public @Nullable String fill() {
        return values.missing().isEmpty() ? null : values.missing().get(0);
    }

    /** The bytes of an element that is given as text. Not for {@link #isText}. */
    public byte[] element(String value) {
        if (holdsStrings()) {
            return type().encode(value);
        }
        byte[] element = new byte[width];
        if (kind == ElementType.Kind.FLOAT) {
            type().putDouble(element, 0, Double.parseDouble(value));
        } else {
            type().putLong(element, 0, new BigInteger(value).longValue());
        }
        return element;
    }

    /**
     * Reads a numeric element as a long: an integer's value, or a float's bits as a signed integer.
     */
    public long bitsAt(byte[] elements, int at) {
        return new ElementType(kind == ElementType.Kind.FLOAT ? ElementType.Kind.INT : kind, width)
                .longAt(elements, at);
    }

    /** The elements in each cell. */
    public int elements() {
        return Math.max(1, length);
    }

    /** The same variable with each element as a cell of its own. */
    ArraySpec ofElements() {
        return new ArraySpec(name, kind, width, 0, values, coding, attributes);
    }

    /** The heap that a cell takes; an assumption for text. */
    public long cellBytes() {
        return (long) elements() * type().heapBytes();
    }

    /** The name of the dimension that {@link #length} makes in a new store. */
    public String elementDimension() {
        return name + "_index";
    }

    /** Whether it is stored as the sink would store a new variable of its type. */
    public boolean isStandard(int version) {
        return !values.isPacked() && equals(inVersion(version));
    }

    /**
     * The same variable with the compression of a new grid. Neighbours in a grid share their
     * leading bytes, so putting those together first makes zstd both quicker and tighter.
     */
    ArraySpec shuffled() {
        return type().isNumber() && width > 1
                ? new ArraySpec(
                        name,
                        kind,
                        width,
                        length,
                        values,
                        coding.withSteps(
                                List.of(new ByteStep(ByteStep.Method.BLOSC_ZSTD, 1, width))),
                        attributes)
                : this;
    }

    /** The same variable as a new store of a version of Zarr would hold it. */
    ArraySpec inVersion(int version) {
        return new ArraySpec(
                name,
                kind,
                width,
                length,
                values,
                ArrayCoding.standard(version, coding.axes().size(), length, coding.background()),
                attributes);
    }
}
