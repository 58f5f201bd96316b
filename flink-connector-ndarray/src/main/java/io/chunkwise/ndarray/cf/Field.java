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
import java.time.DateTimeException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

import static java.util.Objects.requireNonNull;

/** A variable as xarray shows it: masked, unpacked, and with times and char arrays decoded. */
@Internal
public final class Field {

    private static final Pattern NUMBER =
            Pattern.compile("[+-]?(\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d{1,3})?");

    private final Variable variable;
    private final Role role;
    private final ElementType type;
    private final List<Dimension> dimensions;
    private final Mask mask;
    private final double scale;
    private final double offset;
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
     * @param dimensions the variable's own, less the last if that is the length of its strings
     * @param units holds the {@code units} and {@code calendar} that apply
     */
    Field(Variable variable, Role role, List<Dimension> dimensions, Attributes units) {
        this.variable = variable;
        this.role = role;
        this.dimensions = dimensions;
        this.type = withDeclaredSign(variable);
        this.mask = new Mask(variable, type);
        this.scale = number("scale_factor", 1);
        this.offset = number("add_offset", 0);
        this.time =
                type.isNumber()
                        ? TimeUnits.parse(units.text("units"), units.text("calendar")).orElse(null)
                        : null;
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

    /** The first of the variable's dimensions, or all of them. */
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
        return scale;
    }

    public double offset() {
        return offset;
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
        return type.isNumber()
                && (variable.attributes().get("scale_factor") != null
                        || variable.attributes().get("add_offset") != null);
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
                    into.objects[i] = text;
                    into.nulls[i] = mask.masks(text);
                }
            }
        }
        boolean packed = isPacked();
        if (packed) {
            unpack(into, count);
        }
        if (time != null) {
            decodeTimes(time, packed || type.kind() == ElementType.Kind.FLOAT, into, count);
        }
    }

    private void unpack(Values values, int count) {
        boolean floating = type.kind() == ElementType.Kind.FLOAT;
        for (int i = 0; i < count; i++) {
            double value =
                    (floating ? values.doubles[i] : type.toDouble(values.longs[i])) * scale
                            + offset;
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
                                    ? units.micros(values.doubles[i])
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

    private String text(Cells cells, int position) {
        if (type.kind() == ElementType.Kind.TEXT) {
            return cells.texts()[position];
        }
        int axis = dimensions.size();
        if (axis == variable.dimensions().size()) {
            return type.stringAt(cells.bytes(), position);
        }
        byte[] chars = new byte[(int) variable.dimensions().get(axis).length()];
        for (int i = 0; i < chars.length; i++) {
            chars[i] = cells.bytes()[position + i * cells.stride(axis)];
        }
        return new ElementType(ElementType.Kind.CHARS, chars.length).stringAt(chars, 0);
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
        return variable.chunks()
                .refusal()
                .or(
                        () ->
                                isPacked() && !Double.isFinite(scale + offset)
                                        ? Optional.of(
                                                dataset
                                                        + ": the scale_factor or add_offset of '"
                                                        + name()
                                                        + "' is not a number")
                                        : Optional.empty());
    }

    /** An attribute that should be one number; NaN if it is something else. */
    private double number(String attribute, double absent) {
        List<Object> values = variable.attributes().list(attribute);
        if (values.size() != 1) {
            return values.isEmpty() ? absent : Double.NaN;
        }
        return values.get(0) instanceof Number number
                ? number.doubleValue()
                : parseNumber(values.get(0).toString()).map(Number::doubleValue).orElse(Double.NaN);
    }

    /** Some writers put numeric attributes in quotes. */
    static Optional<Number> parseNumber(String text) {
        return NUMBER.matcher(text.strip()).matches()
                ? Optional.of(new BigDecimal(text.strip()))
                : Optional.empty();
    }
}
