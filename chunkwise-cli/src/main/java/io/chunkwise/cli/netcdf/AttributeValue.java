package io.chunkwise.cli.netcdf;

import io.chunkwise.cli.dataset.OutputVariable;
import io.chunkwise.cli.dataset.Recoding;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.ElementType.Kind;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

/**
 * An attribute's value as NetCDF-3 stores it.
 *
 * @param bytes big-endian
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record AttributeValue(ElementType type, byte[] bytes) {

    /** CF requires these attributes to have the type of their variable. */
    private static final Set<String> STORED_VALUE_ATTRIBUTES =
            Set.of(
                    OutputVariable.FILL_VALUE,
                    "missing_value",
                    "valid_min",
                    "valid_max",
                    "valid_range",
                    "actual_range",
                    "flag_values",
                    "flag_masks");

    private static final ObjectMapper JSON = new ObjectMapper();

    /**
     * @param stored the type of its variable, or null for an attribute of the file
     */
    static AttributeValue of(Attributes attributes, String name, @Nullable ElementType stored)
            throws IOException {
        Object value = attributes.get(name);
        List<Object> values = attributes.list(name);
        boolean numeric =
                !name.equals("_Unsigned")
                        && !values.isEmpty()
                        && values.stream()
                                .allMatch(one -> one instanceof Number || one instanceof Boolean);
        if (!numeric) {
            // NetCDF-3 has no lists of strings and no maps, so those are JSON.
            String text =
                    value instanceof String plain
                            ? plain
                            : value instanceof List<?> && values.isEmpty()
                                    ? ""
                                    : JSON.writeValueAsString(value);
            // A char's fill value must be one character.
            return new AttributeValue(
                    ClassicTypes.CHAR,
                    text.isEmpty() && name.equals(OutputVariable.FILL_VALUE)
                            ? new byte[1]
                            : text.getBytes(UTF_8));
        }
        List<Number> numbers =
                values.stream()
                        .map(
                                one ->
                                        one instanceof Boolean truth
                                                ? Long.valueOf(truth ? 1 : 0)
                                                : (Number) one)
                        .toList();
        boolean asStored =
                stored != null
                        && stored.isNumber()
                        && STORED_VALUE_ATTRIBUTES.contains(name)
                        && ((name.equals(OutputVariable.FILL_VALUE) && stored.kind() == Kind.FLOAT)
                                || holds(stored, numbers, attributes.get("_Unsigned") != null));
        ElementType type = asStored ? requireNonNull(stored) : ownType(numbers);
        byte[] cells = new byte[numbers.size() * type.width()];
        for (int i = 0; i < numbers.size(); i++) {
            if (type.kind() == Kind.FLOAT) {
                type.putDouble(cells, i * type.width(), numbers.get(i).doubleValue());
            } else {
                type.putLong(cells, i * type.width(), numbers.get(i).longValue());
            }
        }
        try (Bytes swapped = NetcdfWriter.bigEndian(Bytes.wrap(cells), type)) {
            return new AttributeValue(type, Arrays.copyOf(swapped.array(), cells.length));
        }
    }

    private static ElementType ownType(List<Number> numbers) {
        if (numbers.stream().allMatch(Float.class::isInstance)) {
            return Recoding.FLOAT32;
        }
        if (numbers.stream()
                .anyMatch(number -> number instanceof Double || number instanceof Float)) {
            return Recoding.FLOAT64;
        }
        return Stream.of(
                        Recoding.INT32,
                        Recoding.FLOAT64,
                        Recoding.INT64,
                        new ElementType(Kind.UINT, Long.BYTES))
                .filter(type -> holds(type, numbers, /* eitherSign= */ false))
                .findFirst()
                .orElse(Recoding.FLOAT64);
    }

    private static boolean holds(ElementType type, List<Number> numbers, boolean eitherSign) {
        return numbers.stream()
                .allMatch(
                        number -> {
                            double real = number.doubleValue();
                            if (!Double.isFinite(real)) {
                                return type.kind() == Kind.FLOAT;
                            }
                            BigDecimal exact =
                                    number instanceof Double || number instanceof Float
                                            ? new BigDecimal(real)
                                            : new BigDecimal(number.toString());
                            if (type.kind() == Kind.FLOAT) {
                                return Double.isFinite(type.round(real))
                                        && new BigDecimal(type.round(real)).compareTo(exact) == 0;
                            }
                            int bits = Byte.SIZE * type.width();
                            int needed = exact.toBigInteger().bitLength();
                            boolean signed = needed < bits;
                            boolean unsigned = exact.signum() >= 0 && needed <= bits;
                            return real == Math.rint(real)
                                    && (eitherSign
                                            ? signed || unsigned
                                            : type.kind() == Kind.UINT ? unsigned : signed);
                        });
    }
}
