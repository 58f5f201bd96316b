package io.chunkwise.bucket.parquet;

import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VariantType;

import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;

import java.util.List;
import java.util.stream.Stream;

import static org.apache.flink.util.Preconditions.checkArgument;

/** How a declared field lies in a file: the primitive columns beneath it, and their levels. */
sealed interface FieldShape {

    /** A primitive column. */
    record Leaf(ColumnDescriptor column, ValueDecoder decoder) implements FieldShape {}

    /** A field that the file does not have, and that reads as NULL. */
    record MissingField() implements FieldShape {}

    /**
     * @param defined the definition level from which the row is not NULL
     */
    record Struct(int defined, List<FieldShape> fields) implements FieldShape {}

    /**
     * @param defined the definition level of an empty collection
     * @param repeats the repetition level of each entry after the first
     * @param parts a list's element, or a map's key and value
     * @param type the declared array or map
     */
    record ListOrMap(int defined, int repeats, List<FieldShape> parts, LogicalType type)
            implements FieldShape {}

    /**
     * A VARIANT.
     *
     * @param parts the Parquet fields in which the VARIANT is stored
     * @param partsType the types of those fields
     */
    record VariantField(Struct parts, RowType partsType) implements FieldShape {}

    default List<FieldShape> children() {
        if (this instanceof Struct struct) {
            return struct.fields();
        }
        if (this instanceof ListOrMap repeated) {
            return repeated.parts();
        }
        return this instanceof VariantField variant ? List.of(variant.parts()) : List.of();
    }

    default List<Leaf> leaves() {
        return this instanceof Leaf leaf
                ? List.of(leaf)
                : children().stream().flatMap(child -> child.leaves().stream()).toList();
    }

    /** Binds declared fields to a file's schema. */
    final class Binder {
        private final MessageType schema;
        private final ValueDecoders decoders;

        Binder(ParquetFile file) {
            schema = file.schema();
            decoders = new ValueDecoders(file.properties());
        }

        FieldShape column(RowType.RowField field, boolean key) {
            return member(schema, List.of(), field, key);
        }

        private FieldShape member(
                GroupType group, List<String> parent, RowType.RowField field, boolean key) {
            Type stored = ParquetSchemas.find(group, field.getName());
            if (stored == null
                    || (parent.isEmpty()
                            && ParquetSchemas.isUntyped(stored)
                            && !key
                            && field.getType().isNullable())) {
                checkArgument(
                        !key && field.getType().isNullable(),
                        "the file has no column '%s', only %s",
                        field.getName(),
                        group.getFields().stream().map(Type::getName).toList());
                return new MissingField();
            }
            List<String> path = child(parent, stored);
            if (stored.isRepetition(Type.Repetition.REPEATED)) {
                checkArgument(
                        field.getType() instanceof ArrayType,
                        "the column '%s' is a list",
                        field.getName());
                return repeated(
                        field.getType(),
                        path,
                        value(
                                stored,
                                path,
                                field.getType().getChildren().get(0),
                                /* key= */ false));
            }
            return value(stored, path, field.getType(), key);
        }

        private FieldShape value(
                Type stored, List<String> path, LogicalType declared, boolean key) {
            String name = String.join(".", path);
            if (stored.isPrimitive()) {
                return new Leaf(
                        schema.getColumnDescription(path.toArray(String[]::new)),
                        decoders.of(name, stored.asPrimitiveType(), declared, key));
            }
            GroupType group = stored.asGroupType();
            Type inner = group.getType(0);
            List<String> innerPath = child(path, inner);
            if (ParquetSchemas.isList(group) && declared instanceof ArrayType array) {
                return repeated(
                        array,
                        innerPath,
                        ParquetSchemas.hasTwoLevels(group)
                                ? value(inner, innerPath, array.getElementType(), /* key= */ false)
                                : part(inner, innerPath, 0, array.getElementType()));
            }
            if (ParquetSchemas.isKeySet(group) && declared instanceof ArrayType array) {
                return repeated(
                        array, innerPath, part(inner, innerPath, 0, array.getElementType()));
            }
            if (ParquetSchemas.isMap(group)
                    && !ParquetSchemas.isKeySet(group)
                    && declared instanceof MapType map) {
                return repeated(
                        map,
                        innerPath,
                        part(inner, innerPath, 0, map.getKeyType()),
                        part(inner, innerPath, 1, map.getValueType()));
            }
            // Spark 4.0 wrote its variants with no annotation.
            boolean hasFields =
                    group.getLogicalTypeAnnotation() == null || ParquetSchemas.isVariant(group);
            if (hasFields && declared instanceof RowType row) {
                return struct(group, path, row);
            }
            if (hasFields
                    && declared instanceof VariantType
                    && group.containsField(Variants.METADATA)) {
                RowType parts = ParquetSchemas.toFlink(group);
                return new VariantField(struct(group, path, parts), parts);
            }
            throw new IllegalArgumentException(
                    "the column '"
                            + name
                            + "' is nested in the file in another way than "
                            + declared);
        }

        private Struct struct(GroupType group, List<String> path, RowType declared) {
            Struct struct =
                    new Struct(
                            schema.getMaxDefinitionLevel(path.toArray(String[]::new)),
                            declared.getFields().stream()
                                    .map(field -> member(group, path, field, /* key= */ false))
                                    .toList());
            checkArgument(
                    !struct.leaves().isEmpty(),
                    "the column '%s' has none of the declared fields",
                    String.join(".", path));
            return struct;
        }

        private FieldShape part(Type entry, List<String> path, int index, LogicalType declared) {
            Type stored = entry.asGroupType().getType(index);
            return value(stored, child(path, stored), declared, /* key= */ false);
        }

        private FieldShape repeated(LogicalType type, List<String> path, FieldShape... parts) {
            String[] names = path.toArray(String[]::new);
            return new ListOrMap(
                    schema.getMaxDefinitionLevel(names) - 1,
                    schema.getMaxRepetitionLevel(names),
                    List.of(parts),
                    type);
        }

        private static List<String> child(List<String> parent, Type field) {
            return Stream.concat(parent.stream(), Stream.of(field.getName())).toList();
        }
    }
}
