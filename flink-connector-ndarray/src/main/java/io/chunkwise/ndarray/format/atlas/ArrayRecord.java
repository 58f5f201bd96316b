package io.chunkwise.ndarray.format.atlas;

import io.chunkwise.ndarray.format.file.ContiguousChunks;
import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.format.file.MetadataAllowance;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.ElementType.Kind;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.Variable;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

import static java.nio.charset.StandardCharsets.UTF_8;

/** One dataset's array, as its segment's index describes it. */
final class ArrayRecord {

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String JSON_PREFIX = "json:";

    /** The numeric types, indexed by atlas's type tag. Arrays and attributes use the same tags. */
    private static final List<ElementType> NUMBERS =
            List.of(
                    new ElementType(Kind.BOOL, 1),
                    new ElementType(Kind.INT, 1),
                    new ElementType(Kind.INT, 2),
                    new ElementType(Kind.INT, 4),
                    new ElementType(Kind.INT, 8),
                    new ElementType(Kind.UINT, 1),
                    new ElementType(Kind.UINT, 2),
                    new ElementType(Kind.UINT, 4),
                    new ElementType(Kind.UINT, 8),
                    new ElementType(Kind.FLOAT, 4),
                    new ElementType(Kind.FLOAT, 8));

    private static final int INT64 = 4;
    private static final int UINT64 = 8;
    private static final int FLOAT64 = 10;
    private static final int STRING = 11;
    private static final int BINARY = 12;
    private static final int TIMESTAMP = 15;

    /** An attribute's tag is this much higher for a list. */
    private static final int LIST_OF = 13;

    private static final int ATTRIBUTE_BYTES = 32;
    private static final int CHUNK_BYTES = 32;

    private final Segment segment;
    private final Rkyv index;
    private final FileCursor fields;
    private final MetadataAllowance allowance;

    ArrayRecord(Segment segment, FileCursor fields, MetadataAllowance allowance) {
        this.segment = segment;
        this.index = segment.index();
        this.fields = fields;
        this.allowance = allowance;
    }

    Variable variable(String name) throws IOException {
        int tag = fields.at(16).u8();
        ElementType type =
                switch (tag) {
                    case STRING, BINARY -> ElementType.TEXT;
                    case TIMESTAMP -> NUMBERS.get(INT64);
                    default -> tag < NUMBERS.size() ? NUMBERS.get(tag) : ElementType.OPAQUE;
                };
        long[] shape = lengths(fields.at(40));
        long[] chunkShape = lengths(fields.at(72));
        Rkyv.Items names = index.list(fields.at(56), Rkyv.TEXT_BYTES);
        segment.require(
                names.count() == shape.length && chunkShape.length == shape.length,
                "an array's shape, names and chunks differ in rank");
        segment.require(
                Limits.product(shape) <= Limits.MAX_CELLS,
                "an array has more than the limit of 2^60 cells");
        List<Dimension> dimensions = new ArrayList<>();
        for (int axis = 0; axis < shape.length; axis++) {
            dimensions.add(
                    new Dimension(chargeToAllowance(index.text(names.get(axis))), shape[axis]));
            chunkShape[axis] = Math.max(1, Math.min(chunkShape[axis], shape[axis]));
        }
        Object fill = fill();
        String refusal = segment.file().path() + ": '" + name + "' has ";
        ChunkGrid chunks;
        if (type.equals(ElementType.OPAQUE)) {
            chunks =
                    ChunkGrid.refused(
                            shape.length, refusal + "a list type, which is not supported");
        } else if (Limits.product(Limits.product(chunkShape), type.heapBytes())
                > Limits.MAX_CHUNK_BYTES) {
            chunks =
                    ChunkGrid.refused(
                            shape.length, refusal + "chunks larger than the limit of 1 GiB");
        } else {
            chunks =
                    new AtlasChunks(
                            segment,
                            index.list(fields.at(88), CHUNK_BYTES),
                            shape,
                            ContiguousChunks.spanning(chunkShape),
                            type,
                            fill);
        }
        return new Variable(
                name,
                dimensions,
                type,
                withoutSecondDecoding(tag, type),
                fill == null ? List.of() : List.of(fill),
                chunks);
    }

    /**
     * The attributes, corrected so that values are not decoded twice: atlas's ingest tool has
     * already turned times into timestamps, and packed values into floats.
     */
    private Attributes withoutSecondDecoding(int tag, ElementType type) throws IOException {
        Map<String, Object> values = new LinkedHashMap<>(attributes().values());
        if (tag == TIMESTAMP || type.kind() == Kind.FLOAT) {
            values.keySet().removeAll(Set.of("scale_factor", "add_offset"));
        }
        if (tag == TIMESTAMP) {
            values.put("units", "nanoseconds since 1970-01-01");
            values.put("calendar", "proleptic_gregorian");
        } else if (values.containsKey("_pyatlas_timedelta")) {
            values.put("units", "nanoseconds");
        }
        return new Attributes(values);
    }

    Attributes attributes() throws IOException {
        Map<String, Object> values = new LinkedHashMap<>();
        Rkyv.Items items = index.list(fields.at(136), ATTRIBUTE_BYTES);
        for (int i = 0; i < items.count(); i++) {
            FileCursor item = items.get(i);
            String key = chargeToAllowance(segment.pooledText(item.at(0).u32()));
            int tag = item.at(8).u8();
            segment.require(tag <= LIST_OF + BINARY, "an attribute has an unknown type");
            // A value is aligned to its own width, behind the tag.
            Object value =
                    tag < LIST_OF
                            ? value(tag, item.at(8 + Math.min(Long.BYTES, width(tag))))
                            : list(tag - LIST_OF, item.at(16));
            if (key.equals("_pyatlas_coords")) {
                values.put("coordinates", value instanceof String text ? parseJson(text) : value);
            } else {
                values.put(key, value);
            }
        }
        return new Attributes(values);
    }

    private List<Object> list(int tag, FileCursor field) throws IOException {
        Rkyv.Items items = index.list(field, width(tag));
        List<Object> values = new ArrayList<>();
        for (int i = 0; i < items.count(); i++) {
            values.add(value(tag, items.get(i)));
        }
        return values;
    }

    private Object value(int tag, FileCursor field) throws IOException {
        if (tag == STRING) {
            String text = chargeToAllowance(segment.pooledText(field.u32()));
            return text.startsWith(JSON_PREFIX)
                    ? parseJson(text.substring(JSON_PREFIX.length()))
                    : text;
        }
        if (tag == BINARY) {
            Rkyv.Items bytes = index.list(field, 1);
            return chargeToAllowance(new String(bytes.start().bytes(bytes.count()), UTF_8));
        }
        Object number = allowance.numbers(field, 1, NUMBERS.get(tag), /* bigEndian= */ false);
        return tag == 0 ? !number.equals(0L) : number;
    }

    private static int width(int tag) {
        return tag == STRING
                ? Integer.BYTES
                : tag == BINARY ? 2 * Long.BYTES : NUMBERS.get(tag).width();
    }

    private @Nullable Object fill() throws IOException {
        if (fields.at(104).u8() == 0) {
            return null;
        }
        FileCursor value = fields.at(120);
        return switch (fields.at(112).u8()) {
            case 0 -> value(0, fields.at(113));
            case 1, 5 -> value(INT64, value);
            case 2 -> value(UINT64, value);
            case 3 -> value(FLOAT64, value);
            case 4 -> chargeToAllowance(index.text(value));
            default -> throw segment.damaged("a fill value has an unknown type");
        };
    }

    private long[] lengths(FileCursor field) throws IOException {
        Rkyv.Items items = index.list(field, Integer.BYTES);
        segment.require(
                items.count() <= Limits.MAX_RANK,
                "an array has more than the limit of 32 dimensions");
        long[] lengths = new long[items.count()];
        for (int axis = 0; axis < lengths.length; axis++) {
            lengths[axis] = items.get(axis).u32();
        }
        return lengths;
    }

    private String chargeToAllowance(String text) throws IOException {
        allowance.spend(text.length());
        return text;
    }

    /** Text that only looks like JSON stays text. */
    private static Object parseJson(String text) {
        try {
            return Objects.requireNonNullElse(JSON.readValue(text, Object.class), text);
        } catch (JsonProcessingException e) {
            return text;
        }
    }
}
