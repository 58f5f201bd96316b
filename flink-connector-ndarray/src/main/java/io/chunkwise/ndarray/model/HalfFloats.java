package io.chunkwise.ndarray.model;

/** IEEE 754 binary16, which Java 17 lacks. */
final class HalfFloats {

    private static final int SIGN = 0x8000;
    private static final int INFINITY = 0x7c00;
    private static final int NAN = 0x7e00;
    private static final int FRACTION_BITS = 10;
    private static final int MIN_EXPONENT = -14;

    private HalfFloats() {}

    static float toFloat(short bits) {
        int magnitude = bits & (SIGN - 1);
        // Shifted into a float's fields, the value is off by just the difference of the biases.
        float value =
                magnitude < INFINITY
                        ? Float.intBitsToFloat(magnitude << 13) * 0x1p112f
                        : magnitude == INFINITY ? Float.POSITIVE_INFINITY : Float.NaN;
        return bits < 0 ? -value : value;
    }

    static short fromDouble(double value) {
        if (Double.isNaN(value)) {
            return NAN;
        }
        int exponent = Math.max(MIN_EXPONENT, Math.getExponent(value));
        // The significand's leading 1 carries into the exponent field, as does rounding up.
        double significand = Math.rint(Math.scalb(Math.abs(value), FRACTION_BITS - exponent));
        double magnitude = ((exponent - MIN_EXPONENT) << FRACTION_BITS) + significand;
        int sign = Double.doubleToRawLongBits(value) < 0 ? SIGN : 0;
        return (short) (sign | (int) Math.min(INFINITY, magnitude));
    }
}
