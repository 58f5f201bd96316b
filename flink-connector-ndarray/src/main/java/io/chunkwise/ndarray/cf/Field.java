package io.chunkwise.ndarray.cf;

import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.time.DateTimeException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

/** A variable as xarray shows it: masked, unpacked, and with times and char arrays decoded. */
@Internal
public final class Field {

    private static final Pattern NUMBER =
            Pattern.compile("[+-]?(\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d{1,3})?");

    /** The CF attributes of a variable whose integers are codes or positions. */
    private static final Set<String> MARKS_OF_CODES =
            Set.of(
                    "flag_values",
                    "flag_masks",
                    "flag_meanings",
                    "cf_role",
                    "sample_dimension",
                    "instance_dimension",
                    "compress");

    private final Variable variable;
    private final Role role;
    private final ElementType type;
    private final List<Dimension> dimensions;
    private final Mask mask;
    private final @Nullable Packing packing;
    private final @Nullable Charset charset;
    private final @Nullable TimeUnits time;

    /** What a variable is to its dataset. */
    public enum Role {
        /** One-dimensional, and named as its dimension. */
        DIMENSION_COORDINATE,
        /** Listed in a {@code coordinates} attribute. */
        COORDINATE,
        /** The cell boundaries of a coordinate. */
        BOUNDS,
        DATA
    }

    /**
     * @param dimensions see {@link #dimensions()}
     * @param units holds the {@code units} and {@code calendar} that apply
     */
    Field(Variable variable, Role role, List<Dimension> dimensions, Attributes units) {
        this.variable = variable;
        this.role = role;
        this.dimensions = dimensions;
        this.type = withDeclaredSign(variable);
        this.packing =
                type.isNumber() && Packing.isDeclared(variable.attributes())
                        ? new Packing(variable.attributes(), type)
                        : null;
        this.charset = type.kind() == ElementType.Kind.CHARS ? charsetOf(variable) : UTF_8;
        this.time =
                type.isNumber()
                        ? TimeUnits.parse(units.text("units"), units.text("calendar")).orElse(null)
                        : null;
        this.mask = new Mask(variable, type, time != null);
    }

    /** This field without time decoding, so that a time reads as its stored count of units. */
    public Field asNumbers() {
        return new Field(variable, role, dimensions, Attributes.NONE);
    }

    public String name() {
        return variable.name();
    }

    public Variable variable() {
        return variable;
    }

    public Role role() {
        return role;
    }

    public boolean isCoordinate() {
        return role == Role.DIMENSION_COORDINATE || role == Role.COORDINATE;
    }

    /** The variable's dimensions, less the last one if that is only the length of its strings. */
    public List<Dimension> dimensions() {
        return dimensions;
    }

    public ValueKind kind() {
        if (time != null) {
            return ValueKind.TIME;
        }
        return switch (type.kind()) {
            case BOOL -> ValueKind.BOOLEAN;
            case INT, UINT -> integerKind();
            case FLOAT -> ValueKind.FLOAT;
            case CHARS, UNICODE, TEXT, OPAQUE -> ValueKind.TEXT;
        };
    }

    private ValueKind integerKind() {
        if (isPacked()) {
            return ValueKind.FLOAT;
        }
        if (variable.attributes().text("dtype").equals("bool")) {
            return ValueKind.BOOLEAN;
        }
        return type.kind() == ElementType.Kind.UINT && type.width() == Long.BYTES
                ? ValueKind.UNSIGNED_LONG
                : ValueKind.INTEGER;
    }

    /** The calendar of a {@link ValueKind#TIME}. */
    public CfCalendar calendar() {
        return requireNonNull(time).calendar();
    }

    /** The stored type, made unsigned or signed if an attribute says so. */
    public ElementType type() {
        return type;
    }

    public double scale() {
        return packing == null ? 1 : packing.scale();
    }

    public double offset() {
        return packing == null ? 0 : packing.offset();
    }

    /** The value of a stored number. Unlike a product with {@link #scale}, it keeps decimals. */
    public double unpack(double stored) {
        return packing == null ? stored : packing.unpack(stored);
    }

    /**
     * Whether the values are measured integers of up to 32 bits, as opposed to labels, flags and
     * counts of observations. A double holds each of them exactly.
     */
    public boolean isNarrowMeasurement() {
        ElementType stored =
                variable.chunks() instanceof GatheredChunks rows ? rows.sourceType() : type;
        return kind() == ValueKind.INTEGER
                && role == Role.DATA
                && stored.width() <= Integer.BYTES
                && Collections.disjoint(variable.attributes().values().keySet(), MARKS_OF_CODES);
    }

    /** The stored floats, beside NaN, that mean "missing". */
    public double[] missingFloats() {
        return mask.floats();
    }

    /** The stored integers that mean "missing", as {@link #type} reads them. */
    public long[] missingIntegers() {
        return mask.integers();
    }

    public boolean isPacked() {
        return packing != null;
    }

    /** Decodes the cells at {@code position}, {@code position + stride} and so on. */
    public void read(Cells cells, int position, int stride, int count, Values into) {
        switch (type.kind()) {
            case FLOAT -> {
                type.readDoubles(cells.bytes(), position, stride, into.doubles, count);
                mask.markFloats(into, count);
            }
            case BOOL, INT, UINT -> {
                type.readLongs(cells.bytes(), position, stride, into.longs, count);
                mask.markIntegers(into, count);
            }
            case CHARS, UNICODE, TEXT, OPAQUE -> {
                for (int i = 0; i < count; i++) {
                    String text = text(cells, position + i * stride);
                    into.objects[i] =
                            type.kind() == ElementType.Kind.CHARS ? stripEnd(text, ' ') : text;
                    into.nulls[i] = mask.masks(text);
                }
            }
        }
        if (packing != null) {
            unpack(packing, into, count);
        }
        if (time != null) {
            decodeTimes(time, isPacked() || type.kind() == ElementType.Kind.FLOAT, into, count);
        }
    }

    private void unpack(Packing scaling, Values values, int count) {
        boolean floating = type.kind() == ElementType.Kind.FLOAT;
        for (int i = 0; i < count; i++) {
            double value =
                    scaling.unpack(floating ? values.doubles[i] : type.toDouble(values.longs[i]));
            values.doubles[i] = value;
            values.nulls[i] |= Double.isNaN(value);
        }
    }

    private void decodeTimes(TimeUnits units, boolean floating, Values values, int count) {
        for (int i = 0; i < count; i++) {
            // xarray stores NaT as the smallest int64, whether or not it declares that.
            values.nulls[i] |= !floating && values.longs[i] == Long.MIN_VALUE;
            if (!values.nulls[i]) {
                try {
                    values.longs[i] =
                            floating
                                    ? micros(units, values.doubles[i])
                                    : units.micros(values.longs[i]);
                } catch (ArithmeticException | DateTimeException e) {
                    throw new UnfitValueException(
                            "the time "
                                    + (floating
                                            ? String.valueOf(values.doubles[i])
                                            : values.longs[i])
                                    + " is out of range");
                }
            }
        }
    }

    private long micros(TimeUnits units, double stored) {
        return type.width() == Float.BYTES && !isPacked()
                ? units.microsOfFloat32((float) stored)
                : units.micros(stored);
    }

    private String text(Cells cells, int position) {
        if (type.kind() == ElementType.Kind.TEXT) {
            return cells.texts()[position];
        }
        if (type.kind() != ElementType.Kind.CHARS) {
            return type.stringAt(cells.bytes(), position);
        }
        int axis = dimensions.size();
        boolean charArray = axis < variable.dimensions().size();
        int stride = charArray ? cells.stride(axis) : 1;
        byte[] chars =
                new byte[charArray ? (int) variable.dimensions().get(axis).length() : type.width()];
        for (int i = 0; i < chars.length; i++) {
            chars[i] = cells.bytes()[position + i * stride];
        }
        return stripEnd(new String(chars, requireNonNull(charset)), '\0');
    }

    /** The text without the padding, or the NULs, at its end. */
    private static String stripEnd(String text, char padding) {
        int end = text.length();
        while (end > 0 && (text.charAt(end - 1) == padding || text.charAt(end - 1) == 0)) {
            end--;
        }
        return text.substring(0, end);
    }

    /** Null if Java knows no such encoding. Python also takes "latin-1" and "utf_8". */
    private static @Nullable Charset charsetOf(Variable variable) {
        String name = variable.attributes().text("_Encoding");
        if (name.isEmpty()) {
            return UTF_8;
        }
        return Stream.of(name, name.replace('_', '-'), name.replaceAll("[-_ ]", ""))
                .filter(
                        spelling ->
                                spelling.matches("\\p{Alnum}[\\w-]*")
                                        && Charset.isSupported(spelling))
                .map(Charset::forName)
                .findFirst()
                .orElse(null);
    }

    private static ElementType withDeclaredSign(Variable variable) {
        ElementType stored = variable.type();
        String unsigned = String.valueOf(variable.attributes().get("_Unsigned"));
        if (stored.kind() == ElementType.Kind.INT && unsigned.equalsIgnoreCase("true")) {
            return new ElementType(ElementType.Kind.UINT, stored.width());
        }
        if (stored.kind() == ElementType.Kind.UINT && unsigned.equalsIgnoreCase("false")) {
            return new ElementType(ElementType.Kind.INT, stored.width());
        }
        return stored;
    }

    /** Why the values cannot be decoded, if so. */
    public Optional<String> refusal(Path dataset) {
        if (packing != null && !packing.isValid()) {
            return Optional.of(
                    dataset
                            + ": the scale_factor or add_offset of '"
                            + name()
                            + "' is not a number");
        }
        if (charset == null) {
            return Optional.of(
                    dataset
                            + ": the _Encoding '"
                            + variable.attributes().text("_Encoding")
                            + "' of '"
                            + name()
                            + "' is not supported");
        }
        return variable.chunks().refusal();
    }

    /** Some writers put numeric attributes in quotes. */
    static Optional<Number> parseNumber(String text) {
        return NUMBER.matcher(text.strip()).matches()
                ? Optional.of(new BigDecimal(text.strip()))
                : Optional.empty();
    }
}
