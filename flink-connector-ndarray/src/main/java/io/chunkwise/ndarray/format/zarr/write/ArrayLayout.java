package io.chunkwise.ndarray.format.zarr.write;

import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static java.util.Objects.requireNonNull;

/** A variable in its place, and the metadata that says so in either version of Zarr. */
@Internal
public record ArrayLayout(ArraySpec spec, List<Dimension> dimensions, Chunking chunking) {

    static final int ZSTD_LEVEL = 1;

    private static final ObjectMapper MAPPER = new ObjectMapper();

    /** The key of the tile at a position in the grid of tiles. */
    public String key(int version, long... position) {
        StringJoiner key =
                new StringJoiner(
                        version == 2 ? "." : "/", spec.name() + (version == 2 ? "/" : "/c/"), "");
        LongStream.of(position).forEach(index -> key.add(Long.toString(index)));
        return (spec.length() > 0 ? key.add("0") : key).toString();
    }

    /** A shape in the grid, with any element dimension added. */
    int[] withElements(List<Integer> shape) {
        return IntStream.concat(
                        shape.stream().mapToInt(Integer::intValue),
                        spec.length() > 0 ? IntStream.of(spec.length()) : IntStream.empty())
                .toArray();
    }

    /** The content of {@code zarr.json}. */
    ObjectNode version3() {
        ObjectNode array =
                MAPPER.createObjectNode().put("zarr_format", 3).put("node_type", "array");
        array.set("shape", shape());
        array.put("data_type", spec.isText() ? "string" : spec.type().toString());
        extension(array.putObject("chunk_grid"), "regular")
                .set("chunk_shape", MAPPER.valueToTree(withElements(chunking.tile())));
        extension(array.putObject("chunk_key_encoding"), "default").put("separator", "/");
        array.set("fill_value", spec.fill() != null ? fillValue() : zero());
        ArrayNode codecs = array.putArray("codecs");
        if (chunking.isSharded()) {
            ObjectNode sharding = extension(codecs.addObject(), "sharding_indexed");
            sharding.set("chunk_shape", MAPPER.valueToTree(withElements(chunking.chunk())));
            codecs = sharding.putArray("codecs");
            ArrayNode index = sharding.putArray("index_codecs");
            extension(index.addObject(), "bytes").put("endian", "little");
            index.addObject().put("name", "crc32c");
            sharding.put("index_location", "end");
        }
        if (spec.isText()) {
            extension(codecs.addObject(), "vlen-utf8");
        } else {
            extension(codecs.addObject(), "bytes").put("endian", "little");
        }
        extension(codecs.addObject(), "zstd").put("level", ZSTD_LEVEL).put("checksum", true);
        array.set("dimension_names", dimensionNames());
        ObjectNode attributes = MAPPER.valueToTree(new TreeMap<>(spec.attributes()));
        // A Zarr 3 fill value masks nothing. NaN is missing by itself.
        if (spec.fill() != null && spec.kind() != ElementType.Kind.FLOAT) {
            attributes.set(spec.isText() ? "missing_value" : "_FillValue", fillValue());
        }
        return array.set("attributes", attributes);
    }

    /** The content of {@code .zarray}. */
    ObjectNode version2() {
        ObjectNode array = MAPPER.createObjectNode().put("zarr_format", 2);
        array.set("shape", shape());
        array.set("chunks", MAPPER.valueToTree(withElements(chunking.chunk())));
        String order = spec.width() == 1 ? "|" : "<";
        array.put(
                "dtype",
                switch (spec.kind()) {
                    case BOOL -> "|b1";
                    case INT -> order + "i" + spec.width();
                    case UINT -> order + "u" + spec.width();
                    case FLOAT -> order + "f" + spec.width();
                    case TEXT -> "|O";
                    case CHARS, UNICODE, OPAQUE ->
                            throw new IllegalStateException(spec.type() + " is never written.");
                });
        array.set("fill_value", spec.fill() != null ? fillValue() : MAPPER.nullNode());
        array.put("order", "C");
        array.set(
                "filters",
                spec.isText()
                        ? MAPPER.valueToTree(List.of(Map.of("id", "vlen-utf8")))
                        : MAPPER.nullNode());
        array.putObject("compressor").put("id", "zstd").put("level", ZSTD_LEVEL);
        return array;
    }

    /** The content of {@code .zattrs}. */
    ObjectNode version2Attributes() {
        ObjectNode attributes = MAPPER.valueToTree(new TreeMap<>(spec.attributes()));
        return attributes.set("_ARRAY_DIMENSIONS", dimensionNames());
    }

    private ArrayNode shape() {
        ArrayNode shape = MAPPER.createArrayNode();
        dimensions.forEach(dimension -> shape.add(dimension.length()));
        return spec.length() > 0 ? shape.add(spec.length()) : shape;
    }

    private ArrayNode dimensionNames() {
        ArrayNode names = MAPPER.createArrayNode();
        dimensions.forEach(dimension -> names.add(dimension.name()));
        return spec.length() > 0 ? names.add(spec.elementDimension()) : names;
    }

    private JsonNode fillValue() {
        String fill = requireNonNull(spec.fill());
        return MAPPER.valueToTree(
                spec.isText() || spec.kind() == ElementType.Kind.FLOAT
                        ? fill
                        : new BigInteger(fill));
    }

    private JsonNode zero() {
        return MAPPER.valueToTree(
                switch (spec.kind()) {
                    case TEXT -> "";
                    case BOOL -> false;
                    default -> 0;
                });
    }

    /** Names an extension, and returns its configuration. */
    private static ObjectNode extension(ObjectNode extension, String name) {
        return extension.put("name", name).putObject("configuration");
    }
}
