package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.ndarray.format.zarr.ZarrStore;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The metadata of a new variable, in either version of Zarr. */
final class ArrayDocuments {

    private static final ObjectMapper MAPPER = new ObjectMapper();

    private ArrayDocuments() {}

    /** The content of {@code zarr.json}. */
    static ObjectNode version3(ArraySpec spec, List<Dimension> dimensions, Chunking chunking) {
        ObjectNode array =
                MAPPER.createObjectNode().put("zarr_format", 3).put("node_type", "array");
        array.setAll(ofOneFile(spec, chunking));
        array.set("shape", shape(spec, dimensions));
        extension(array.putObject("chunk_key_encoding"), "default")
                .put("separator", spec.coding().keySeparator());
        array.set("dimension_names", dimensionNames(spec, dimensions));
        ObjectNode attributes = attributes(spec);
        // A Zarr 3 fill value masks nothing. NaN is missing by itself.
        String fill = spec.fill();
        if (fill != null && spec.kind() != ElementType.Kind.FLOAT) {
            attributes.set(
                    spec.isText() || spec.kind() == ElementType.Kind.UNICODE
                            ? "missing_value"
                            : "_FillValue",
                    value(spec, fill));
        } else if (fill != null && !fill.equals("NaN")) {
            // xarray spells a float's fill value as the base64 of a little-endian double.
            attributes.put(
                    "_FillValue",
                    Base64.getEncoder()
                            .encodeToString(
                                    ByteBuffer.allocate(Double.BYTES)
                                            .order(ByteOrder.LITTLE_ENDIAN)
                                            .putDouble(Double.parseDouble(fill))
                                            .array()));
        }
        return array.set("attributes", attributes);
    }

    /** The members of {@code zarr.json} that decoding a file needs, for a variable of any store. */
    static ObjectNode ofOneFile(ArraySpec spec, Chunking chunking) {
        ArrayCoding coding = spec.coding();
        JsonNode fileShape = MAPPER.valueToTree(fileShape(spec, chunking));
        ObjectNode array = MAPPER.createObjectNode().set("shape", fileShape);
        if (spec.holdsStrings() && !spec.isText()) {
            extension(
                            array.putObject("data_type"),
                            spec.kind() == ElementType.Kind.CHARS
                                    ? "null_terminated_bytes"
                                    : "fixed_length_utf32")
                    .put("length_bytes", spec.width());
        } else {
            array.put("data_type", spec.isText() ? "string" : spec.type().toString());
        }
        extension(array.putObject("chunk_grid"), "regular").set("chunk_shape", fileShape);
        array.set("fill_value", value(spec, coding.background()));
        ArrayNode codecs = array.putArray("codecs");
        if (chunking.isSharded()) {
            ObjectNode sharding = extension(codecs.addObject(), "sharding_indexed");
            sharding.set("chunk_shape", MAPPER.valueToTree(chunkShape(spec, chunking)));
            codecs = sharding.putArray("codecs");
            ArrayNode index = sharding.putArray("index_codecs");
            extension(index.addObject(), "bytes").put("endian", "little");
            if (coding.shardIndex().checksummed()) {
                index.addObject().put("name", "crc32c");
            }
            sharding.put("index_location", coding.shardIndex().first() ? "start" : "end");
        }
        if (!coding.hasCOrder()) {
            extension(codecs.addObject(), "transpose")
                    .set("order", MAPPER.valueToTree(coding.order()));
        }
        if (spec.isText()) {
            extension(codecs.addObject(), "vlen-utf8");
        } else {
            extension(codecs.addObject(), "bytes")
                    .put("endian", coding.bigEndian() ? "big" : "little");
        }
        for (ByteStep step : coding.steps()) {
            step.describe(codecs.addObject());
        }
        return array;
    }

    /** The content of {@code .zarray}. */
    static ObjectNode version2(ArraySpec spec, List<Dimension> dimensions, Chunking chunking) {
        ObjectNode array = MAPPER.createObjectNode().put("zarr_format", 2);
        array.set("shape", shape(spec, dimensions));
        array.set("chunks", MAPPER.valueToTree(chunkShape(spec, chunking)));
        array.put("dtype", dtype(spec));
        String fill = spec.fill();
        array.set("fill_value", fill != null ? value(spec, fill) : MAPPER.nullNode());
        array.put("order", "C");
        array.set(
                "filters",
                spec.isText()
                        ? MAPPER.valueToTree(List.of(Map.of("id", "vlen-utf8")))
                        : MAPPER.nullNode());
        spec.coding().steps().get(0).describeVersion2(array.putObject("compressor"));
        return array;
    }

    /** The content of {@code .zattrs}. */
    static ObjectNode version2Attributes(ArraySpec spec, List<Dimension> dimensions) {
        return attributes(spec).set("_ARRAY_DIMENSIONS", dimensionNames(spec, dimensions));
    }

    /** The variable's shape, given the table's dimensions. */
    static ArrayNode shape(ArraySpec spec, List<Dimension> dimensions) {
        ArrayNode shape = MAPPER.createArrayNode();
        spec.coding().axes().forEach(axis -> shape.add(dimensions.get(axis).length()));
        return spec.length() > 0 ? shape.add(spec.length()) : shape;
    }

    static int[] fileShape(ArraySpec spec, Chunking chunking) {
        return inOwnOrder(spec, chunking.tile(), spec.coding().elementsPerFile());
    }

    static int[] chunkShape(ArraySpec spec, Chunking chunking) {
        return chunking.isSharded()
                ? inOwnOrder(spec, chunking.chunk(), spec.coding().elementsPerChunk())
                : fileShape(spec, chunking);
    }

    /**
     * Reorders one number for each of the table's dimensions into the variable's order. An ARRAY
     * column gets {@code ofElements} as its last number.
     */
    static int[] inOwnOrder(ArraySpec spec, List<Integer> entries, int ofElements) {
        return IntStream.concat(
                        spec.coding().axes().stream().mapToInt(entries::get),
                        spec.length() > 0 ? IntStream.of(ofElements) : IntStream.empty())
                .toArray();
    }

    static ObjectNode attributes(Map<String, Object> attributes) {
        return MAPPER.valueToTree(ArraySpec.widened(attributes));
    }

    private static ObjectNode attributes(ArraySpec spec) {
        ValueEncoding values = spec.values();
        Map<String, Object> attributes = new LinkedHashMap<>(spec.attributes());
        if (!values.timeUnits().isEmpty()) {
            attributes.put("units", values.timeUnits());
            attributes.put("calendar", values.calendar());
        }
        if (values.booleans()) {
            attributes.put(ZarrStore.BOOLEAN_ATTRIBUTE, true);
        }
        if (values.nullArrays()) {
            attributes.put(ZarrStore.NULL_ARRAYS_ATTRIBUTE, true);
        }
        return attributes(attributes);
    }

    private static ArrayNode dimensionNames(ArraySpec spec, List<Dimension> dimensions) {
        ArrayNode names = MAPPER.createArrayNode();
        spec.coding().axes().forEach(axis -> names.add(dimensions.get(axis).name()));
        return spec.length() > 0 ? names.add(spec.elementDimension()) : names;
    }

    private static String dtype(ArraySpec spec) {
        String order = spec.width() == 1 ? "|" : "<";
        return switch (spec.kind()) {
            case BOOL -> "|b1";
            case INT -> order + "i" + spec.width();
            case UINT -> order + "u" + spec.width();
            case FLOAT -> order + "f" + spec.width();
            case CHARS -> "|S" + spec.width();
            case UNICODE -> "<U" + spec.width() / Integer.BYTES;
            case TEXT -> "|O";
            case OPAQUE -> throw new IllegalStateException(spec.type() + " is never written.");
        };
    }

    private static JsonNode value(ArraySpec spec, String value) {
        return MAPPER.valueToTree(
                switch (spec.kind()) {
                    case BOOL -> !value.equals("0");
                    case INT, UINT -> new BigInteger(value);
                    case FLOAT ->
                            Double.isFinite(Double.parseDouble(value))
                                    ? Double.valueOf(value)
                                    : value;
                    case CHARS -> Base64.getEncoder().encodeToString(spec.element(value));
                    case UNICODE, TEXT, OPAQUE -> value;
                });
    }

    /** Names an extension, and returns its configuration. */
    private static ObjectNode extension(ObjectNode extension, String name) {
        return extension.put("name", name).putObject("configuration");
    }
}
