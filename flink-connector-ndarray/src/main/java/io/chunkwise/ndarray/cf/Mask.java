package io.chunkwise.ndarray.cf;

import io.chunkwise.ndarray.model.DefaultFill;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Variable;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;

/** The stored values of a variable that mean "missing". */
final class Mask {

    private static final ElementType INT64 = new ElementType(ElementType.Kind.INT, Long.BYTES);

    private final long[] integers;
    private final double[] floats;
    private final Set<String> strings = new HashSet<>();

    /**
     * @param type the variable's type, made unsigned or signed if an attribute says so
     * @param time whether the values are times
     */
    Mask(Variable variable, ElementType type, boolean time) {
        List<Object> declared = new ArrayList<>(variable.missingValues());
        declared.addAll(variable.attributes().list("_FillValue"));
        declared.addAll(variable.attributes().list("missing_value"));
        List<Number> numbers = new ArrayList<>();
        for (Object value : declared) {
            if (value instanceof Number number) {
                numbers.add(number);
            } else if (value instanceof Boolean truth) {
                numbers.add(truth ? 1 : 0);
            } else if (value instanceof DefaultFill fill && time && type.equals(variable.type())) {
                numbers.add(
                        type.kind() == ElementType.Kind.UINT
                                ? new BigInteger(Long.toUnsignedString(fill.value()))
                                : BigInteger.valueOf(fill.value()));
            } else if (value instanceof String text) {
                strings.add(text);
                Field.parseNumber(text).ifPresent(numbers::add);
            }
        }
        if (type.equals(INT64) && TimeUnits.durationUnit(variable.attributes()).isPresent()) {
            // xarray stores NaT as the smallest int64, whether or not it declares that.
            numbers.add(Long.MIN_VALUE);
        }
        boolean floating = type.kind() == ElementType.Kind.FLOAT;
        boolean integral = !floating && (type.isNumber() || type.kind() == ElementType.Kind.BOOL);
        // No streams: this runs for every variable of every file in a collection.
        Set<Double> floatSet = new LinkedHashSet<>();
        Set<Long> integerSet = new LinkedHashSet<>();
        for (Number number : numbers) {
            if (floating && !Double.isNaN(number.doubleValue())) {
                floatSet.add(type.round(number.doubleValue()));
            } else if (integral) {
                asStored(number, type, !type.equals(variable.type())).ifPresent(integerSet::add);
            }
        }
        floats = new double[floatSet.size()];
        integers = new long[integerSet.size()];
        int next = 0;
        for (double value : floatSet) {
            floats[next++] = value;
        }
        next = 0;
        for (long value : integerSet) {
            integers[next++] = value;
        }
    }

    /** The number as {@link ElementType#longAt} would return it; empty if no cell can equal it. */
    private static OptionalLong asStored(Number number, ElementType type, boolean eitherSign) {
        double approximate = number.doubleValue();
        if (!Double.isFinite(approximate) || approximate != Math.rint(approximate)) {
            return OptionalLong.empty();
        }
        BigInteger exact =
                number instanceof Double || number instanceof Float
                        ? new BigDecimal(approximate).toBigInteger()
                        : new BigDecimal(number.toString()).toBigInteger();
        int bits = type.width() * Byte.SIZE;
        boolean fitsSigned = exact.bitLength() < bits;
        boolean fitsUnsigned = exact.signum() >= 0 && exact.bitLength() <= bits;
        if (eitherSign
                ? !fitsSigned && !fitsUnsigned
                : type.kind() == ElementType.Kind.INT ? !fitsSigned : !fitsUnsigned) {
            return OptionalLong.empty();
        }
        byte[] cell = new byte[type.width()];
        type.putLong(cell, 0, exact.longValue());
        return OptionalLong.of(type.longAt(cell, 0));
    }

    double[] floats() {
        return floats.clone();
    }

    long[] integers() {
        return integers.clone();
    }

    void markIntegers(Values values, int count) {
        Arrays.fill(values.nulls, 0, count, false);
        for (long missing : integers) {
            for (int i = 0; i < count; i++) {
                values.nulls[i] |= values.longs[i] == missing;
            }
        }
    }

    void markFloats(Values values, int count) {
        for (int i = 0; i < count; i++) {
            values.nulls[i] = Double.isNaN(values.doubles[i]);
        }
        for (double missing : floats) {
            for (int i = 0; i < count; i++) {
                values.nulls[i] |= values.doubles[i] == missing;
            }
        }
    }

    boolean masks(String text) {
        return strings.contains(text);
    }
}
