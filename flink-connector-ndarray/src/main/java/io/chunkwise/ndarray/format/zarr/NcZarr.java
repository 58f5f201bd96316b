package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.format.file.RoundedFill;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.ElementType;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

import java.math.BigDecimal;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Where the Zarr 2 that netCDF-C writes departs from the specification. netCDF-C's extension
 * members are in {@code .zarray} up to version 4.9.2 and in {@code .zattrs} since, with names in
 * lower or upper case.
 */
final class NcZarr {

    private static final String ARRAY = "_nczarr_array";

    /** netCDF-C prints a float in JSON with C's %g, which keeps this many digits. */
    private static final int PRINTED_DIGITS = 6;

    private NcZarr() {}

    /**
     * Whether netCDF-C wrote the store. If it wrote no extension members, only the root's
     * attributes show that.
     */
    static boolean wroteStore(Attributes root) {
        return root.text("_NCProperties").contains("nczarr=");
    }

    static boolean wroteArray(JsonNode metadata, Attributes attributes) {
        return !extension(metadata, attributes).values().isEmpty();
    }

    /** The attributes with xarray's dimension names, which netCDF-C leaves out in a group. */
    static Attributes standardAttributes(JsonNode metadata, Attributes attributes) {
        Attributes extension = extension(metadata, attributes);
        Attributes standard = withoutExtensions(attributes);
        for (String member : List.of("dimrefs", "dimension_references")) {
            if (extension.get(member) != null) {
                standard =
                        standard.with(
                                Zarr2Array.DIMENSIONS,
                                extension.list(member).stream()
                                        .map(path -> path.toString().replaceFirst("(?s).*/", ""))
                                        .toList());
            }
        }
        return isScalar(metadata, standard)
                ? standard.with(Zarr2Array.DIMENSIONS, List.of())
                : standard;
    }

    /**
     * The metadata as other writers would have put it. netCDF-C gives a scalar the shape [1], and
     * up to version 4.9.0 it calls its one-byte chars "U1", which is four bytes.
     *
     * @param attributes the result of {@link #standardAttributes}
     */
    static JsonNode standardMetadata(JsonNode metadata, Attributes attributes) {
        ObjectNode standard = metadata.deepCopy();
        if (isScalar(metadata, attributes)) {
            standard.putArray("shape");
            standard.putArray("chunks");
        }
        if (metadata.path("dtype").asText().matches("[<>|]U1")) {
            standard.put("dtype", "|S1");
        }
        if (standard.path("dtype").asText().matches("[<>|]S\\d+")
                && metadata.path("fill_value").isTextual()) {
            // netCDF-C writes the fill value as plain text, where the specification has Base64.
            byte[] fill = metadata.path("fill_value").asText().getBytes(UTF_8);
            standard.put(
                    "fill_value",
                    fill.length == 0 ? null : Base64.getEncoder().encodeToString(fill));
        }
        return standard;
    }

    static Attributes withoutExtensions(Attributes attributes) {
        Map<String, Object> values = new LinkedHashMap<>(attributes.values());
        values.keySet().removeIf(name -> name.toLowerCase(Locale.ROOT).startsWith("_nczarr_"));
        return new Attributes(values);
    }

    /** The last step of decoding, if the cells may have digits that the fill value has lost. */
    static List<Codec> fillRounding(JsonNode fill, ElementType type) {
        double printed = fill.asDouble();
        if (type.kind() != ElementType.Kind.FLOAT || !Double.isFinite(printed) || printed == 0) {
            return List.of();
        }
        BigDecimal decimal = BigDecimal.valueOf(printed).stripTrailingZeros();
        if (decimal.precision() > PRINTED_DIGITS) {
            return List.of();
        }
        double error = Math.pow(10, decimal.precision() - decimal.scale() - PRINTED_DIGITS) / 2;
        return List.of(
                new FillRounding(
                        new RoundedFill(type, printed, cell -> Math.abs(cell - printed) <= error)));
    }

    private static boolean isScalar(JsonNode metadata, Attributes attributes) {
        return attributes.get(Zarr2Array.DIMENSIONS) instanceof List<?> names
                && (names.isEmpty() || names.equals(List.of("_scalar_")))
                && metadata.path("shape").size() == 1
                && metadata.path("shape").path(0).asLong() == 1;
    }

    private static Attributes extension(JsonNode metadata, Attributes attributes) {
        for (String name : List.of(ARRAY, ARRAY.toUpperCase(Locale.ROOT))) {
            if (metadata.has(name)) {
                return ZarrJson.attributes(metadata.get(name));
            }
            if (attributes.get(name) instanceof Map<?, ?> members) {
                Map<String, Object> values = new LinkedHashMap<>();
                members.forEach((member, value) -> values.put(member.toString(), value));
                return new Attributes(values);
            }
        }
        return Attributes.NONE;
    }

    private record FillRounding(RoundedFill fill) implements Codec {
        @Override
        public Bytes decode(Bytes encoded, int decodedLength) {
            Bytes cells = Bytes.allocate(encoded.length());
            cells.buffer().put(encoded.buffer());
            fill.applyTo(cells.array(), cells.offset(), cells.length());
            return cells;
        }

        @Override
        public long encodedLength(int decodedLength) {
            return decodedLength;
        }
    }
}
