package io.chunkwise.ndarray.cf;

import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.ElementType;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;

/**
 * A variable's {@code scale_factor} and {@code add_offset}.
 *
 * <p>Writers mean decimals: a stored 35 with the scale 0.01 is 0.35. In binary that product is
 * 0.35000000000000003, which {@code <= 0.35} would miss. So the value is worked out as (35 * 1 + 0)
 * / 100, where only the division rounds.
 */
final class Packing {

    /** Every decimal of this many digits survives in a float32. */
    private static final MathContext FLOAT_DIGITS = new MathContext(6);

    /** The largest power of ten that a double holds exactly. */
    private static final int MOST_DECIMALS = 22;

    private static final double LARGEST_EXACT_INTEGER = 0x1p53;

    private final double scale;
    private final double offset;
    private final double multiplier;
    private final double addend;
    private final double divisor;

    Packing(Attributes attributes, ElementType type) {
        this.scale = asWritten(number(attributes, "scale_factor", 1));
        this.offset = asWritten(number(attributes, "add_offset", 0));
        int decimals = isValid() ? Math.max(decimals(scale), decimals(offset)) : 0;
        double largestStored = Math.scalb(1.0, Math.min(Integer.SIZE, Byte.SIZE * type.width()));
        boolean exact =
                decimals > 0
                        && decimals <= MOST_DECIMALS
                        && (largestStored * Math.abs(scale) + Math.abs(offset))
                                        * Math.pow(10, decimals)
                                < LARGEST_EXACT_INTEGER;
        this.multiplier = exact ? shifted(scale, decimals) : scale;
        this.addend = exact ? shifted(offset, decimals) : offset;
        this.divisor = exact ? shifted(1, decimals) : 1;
    }

    static boolean isDeclared(Attributes attributes) {
        return attributes.get("scale_factor") != null || attributes.get("add_offset") != null;
    }

    double scale() {
        return scale;
    }

    double offset() {
        return offset;
    }

    boolean isValid() {
        return Double.isFinite(scale + offset);
    }

    double unpack(double stored) {
        double scaled = stored * multiplier + addend;
        return divisor == 1 ? scaled : scaled / divisor;
    }

    /**
     * Recovers the decimal that the writer meant, such as 0.01 from the float32 0.00999999977. Zarr
     * and GDAL pass such a float on as a double, so it is recognised by its value rather than by
     * the attribute's type.
     */
    private static double asWritten(double value) {
        if (!Double.isFinite(value) || (float) value != value || value == Math.rint(value)) {
            return value;
        }
        BigDecimal decimal = new BigDecimal(value).round(FLOAT_DIGITS);
        return decimal.floatValue() == value ? decimal.doubleValue() : value;
    }

    private static int decimals(double value) {
        return BigDecimal.valueOf(value).stripTrailingZeros().scale();
    }

    private static double shifted(double value, int decimals) {
        return BigDecimal.valueOf(value).movePointRight(decimals).doubleValue();
    }

    /** An attribute that should be one number; NaN if it is something else. */
    private static double number(Attributes attributes, String name, double absent) {
        List<Object> values = attributes.list(name);
        if (values.size() != 1) {
            return values.isEmpty() ? absent : Double.NaN;
        }
        return values.get(0) instanceof Number number
                ? number.doubleValue()
                : Field.parseNumber(values.get(0).toString())
                        .map(Number::doubleValue)
                        .orElse(Double.NaN);
    }
}
