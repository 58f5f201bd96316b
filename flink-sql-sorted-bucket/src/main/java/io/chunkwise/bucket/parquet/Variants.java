package io.chunkwise.bucket.parquet;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.types.variant.BinaryVariant;
import org.apache.flink.types.variant.BinaryVariantUtil;
import org.apache.flink.types.variant.Variant;
import org.apache.flink.types.variant.VariantBuilder;

import org.jspecify.annotations.Nullable;

import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * Puts a VARIANT together from the fields that Parquet stores. Each part of it is either encoded in
 * {@code value}, or "shredded" into the ordinary column {@code typed_value}. An object may have
 * some fields in each.
 */
final class Variants {

    static final byte VERSION = 1;
    static final String METADATA = "metadata";
    static final String VALUE = "value";

    private static final String TYPED_VALUE = "typed_value";
    private static final VariantBuilder BUILDER = Variant.newBuilder();

    private Variants() {}

    static Variant assemble(RowData parts, RowType type) {
        return orNull(part(parts, type, parts.getBinary(type.getFieldIndex(METADATA))));
    }

    /**
     * Assembles one value. Returns null if neither {@code value} nor {@code typed_value} is set,
     * which is how Parquet stores a field that an object lacks.
     */
    private static @Nullable Variant part(@Nullable RowData parts, RowType type, byte[] metadata) {
        if (parts == null) {
            return null;
        }
        BinaryVariant encoded =
                field(parts, type, VALUE) instanceof byte[] bytes
                        ? new BinaryVariant(bytes, metadata)
                        : null;
        Object typed = field(parts, type, TYPED_VALUE);
        if (typed == null) {
            return encoded;
        }
        LogicalType shredded = type.getTypeAt(type.getFieldIndex(TYPED_VALUE));
        if (shredded instanceof RowType fields) {
            return object((RowData) typed, fields, encoded, metadata);
        }
        checkArgument(encoded == null, "a VARIANT is corrupt: it has two values");
        return shredded instanceof ArrayType array
                ? array((ArrayData) typed, (RowType) array.getElementType(), metadata)
                : scalar(typed, shredded);
    }

    private static Variant object(
            RowData shredded, RowType type, @Nullable BinaryVariant otherFields, byte[] metadata) {
        VariantBuilder.VariantObjectBuilder object = BUILDER.object();
        for (RowType.RowField field : type.getFields()) {
            Variant value =
                    part(
                            (RowData) field(shredded, type, field.getName()),
                            (RowType) field.getType(),
                            metadata);
            if (value != null) {
                object.add(field.getName(), value);
            }
        }
        if (otherFields != null) {
            checkArgument(
                    otherFields.isObject(), "a VARIANT is corrupt: it has fields but is no object");
            for (String name : fieldNames(otherFields)) {
                if (type.getFieldIndex(name) < 0) {
                    // Flink's builder misreads a variant that is a view into another.
                    byte[] value = ((BinaryVariant) otherFields.getField(name)).getValue();
                    object.add(name, new BinaryVariant(value, metadata));
                }
            }
        }
        return object.build();
    }

    /** Reads an object's field names from its bytes, because Flink 2.2 has no method for them. */
    private static List<String> fieldNames(BinaryVariant object) {
        byte[] value = object.getValue();
        return BinaryVariantUtil.handleObject(
                value,
                0,
                (size, idSize, offsetSize, idStart, offsetStart, dataStart) -> {
                    List<String> names = new ArrayList<>();
                    for (int field = 0; field < size; field++) {
                        // A field's id is an unsigned little-endian index into the metadata.
                        int id = 0;
                        for (int at = 0; at < idSize; at++) {
                            id |= (value[idStart + field * idSize + at] & 0xFF) << (Byte.SIZE * at);
                        }
                        names.add(BinaryVariantUtil.getMetadataKey(object.getMetadata(), id));
                    }
                    return names;
                });
    }

    private static Variant array(ArrayData elements, RowType type, byte[] metadata) {
        VariantBuilder.VariantArrayBuilder array = BUILDER.array();
        for (int at = 0; at < elements.size(); at++) {
            array.add(orNull(part(elements.getRow(at, type.getFieldCount()), type, metadata)));
        }
        return array.build();
    }

    private static Variant scalar(Object value, LogicalType type) {
        checkArgument(
                !(value instanceof TimestampData)
                        || LogicalTypeChecks.getPrecision(type) <= ParquetSchemas.MICROS,
                "a VARIANT has a time in nanoseconds, which Flink's VARIANT cannot hold");
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> BUILDER.of((boolean) value);
            case TINYINT -> BUILDER.of((byte) value);
            case SMALLINT -> BUILDER.of((short) value);
            case INTEGER -> BUILDER.of((int) value);
            case BIGINT -> BUILDER.of((long) value);
            case FLOAT -> BUILDER.of((float) value);
            case DOUBLE -> BUILDER.of((double) value);
            case DECIMAL -> BUILDER.of(((DecimalData) value).toBigDecimal());
            case DATE -> BUILDER.of(LocalDate.ofEpochDay((int) value));
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> BUILDER.of(((TimestampData) value).toInstant());
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                    BUILDER.of(((TimestampData) value).toLocalDateTime());
            case VARCHAR -> BUILDER.of(value.toString());
            case VARBINARY -> BUILDER.of((byte[]) value);
            default ->
                    throw new IllegalArgumentException("a VARIANT cannot be shredded as " + type);
        };
    }

    private static @Nullable Object field(RowData row, RowType type, String name) {
        int index = type.getFieldIndex(name);
        return index < 0 ? null : ((GenericRowData) row).getField(index);
    }

    private static Variant orNull(@Nullable Variant value) {
        return value == null ? BUILDER.ofNull() : value;
    }
}
