package io.chunkwise.bucket.parquet;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.TinyIntType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.VariantType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Type.Repetition;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Set;
import java.util.function.Function;

import static org.apache.flink.util.Preconditions.checkArgument;

/** Maps between Parquet's types and Flink's, in the way that Spark maps its own types. */
@Internal
public final class ParquetSchemas {

    static final int WIDE_DECIMAL_BYTES = 16;
    static final int MAX_INT_DECIMAL = 9;
    static final int MICROS = 6;

    private static final int UNSIGNED_LONG_DIGITS = 20;

    /** Types that Flink lacks, whose stored bytes are a standard form that functions can parse. */
    private static final Set<Class<?>> READ_AS_STORED =
            Set.of(
                    LogicalTypeAnnotation.BsonLogicalTypeAnnotation.class,
                    LogicalTypeAnnotation.GeographyLogicalTypeAnnotation.class,
                    LogicalTypeAnnotation.GeometryLogicalTypeAnnotation.class,
                    LogicalTypeAnnotation.UUIDLogicalTypeAnnotation.class);

    private ParquetSchemas() {}

    /** Refuses a type that is neither read nor written. */
    public static void requireSupported(RowType columns) {
        try {
            toParquet(columns);
        } catch (IllegalArgumentException e) {
            throw new ValidationException(e.getMessage(), e);
        }
    }

    /** The types that would be inferred from a file that was written with these columns. */
    public static RowType asStored(RowType columns) {
        return toFlink(toParquet(columns));
    }

    static MessageType toParquet(RowType columns) {
        return new MessageType("table", fields(columns));
    }

    static RowType toFlink(GroupType group) {
        return new RowType(
                group.getFields().stream()
                        .map(field -> new RowType.RowField(field.getName(), toFlinkField(field)))
                        .toList());
    }

    /** The field with exactly this name, or else the only one that has it in another case. */
    static @Nullable Type find(GroupType group, String name) {
        if (group.containsField(name)) {
            return group.getType(name);
        }
        List<Type> similar =
                group.getFields().stream()
                        .filter(field -> field.getName().equalsIgnoreCase(name))
                        .toList();
        checkArgument(similar.size() < 2, "several columns are called '%s', ignoring case", name);
        return similar.isEmpty() ? null : similar.get(0);
    }

    static boolean isList(Type type) {
        return LogicalTypeAnnotation.listType().equals(type.getLogicalTypeAnnotation());
    }

    static boolean isMap(Type type) {
        return type.getLogicalTypeAnnotation()
                        instanceof LogicalTypeAnnotation.MapLogicalTypeAnnotation
                || type.getLogicalTypeAnnotation()
                        instanceof LogicalTypeAnnotation.MapKeyValueTypeAnnotation;
    }

    static boolean isVariant(Type type) {
        return type.getLogicalTypeAnnotation()
                instanceof LogicalTypeAnnotation.VariantLogicalTypeAnnotation;
    }

    /** Whether a column was written with no type, because all its values are NULL. */
    static boolean isUntyped(Type type) {
        return type.getLogicalTypeAnnotation()
                instanceof LogicalTypeAnnotation.UnknownLogicalTypeAnnotation;
    }

    /** Whether a map has keys and no values, which makes it a list of the keys. */
    static boolean isKeySet(GroupType group) {
        return isMap(group) && group.getType(0).asGroupType().getFieldCount() == 1;
    }

    /** Whether a list has the older form, in which the repeated field is itself the element. */
    static boolean hasTwoLevels(GroupType list) {
        Type repeated = list.getType(0);
        return repeated.isPrimitive()
                || repeated.asGroupType().getFieldCount() > 1
                || repeated.asGroupType().getType(0).isRepetition(Repetition.REPEATED)
                || repeated.getName().equals("array")
                || repeated.getName().equals(list.getName() + "_tuple");
    }

    static LogicalType toFlink(String column, PrimitiveType type) {
        LogicalTypeAnnotation meaning = type.getLogicalTypeAnnotation();
        if (meaning instanceof DecimalLogicalTypeAnnotation decimal
                && decimal.getPrecision() <= DecimalType.MAX_PRECISION) {
            return new DecimalType(decimal.getPrecision(), decimal.getScale());
        }
        if (meaning instanceof TimestampLogicalTypeAnnotation time) {
            int digits =
                    switch (time.getUnit()) {
                        case MILLIS -> 3;
                        case MICROS -> MICROS;
                        case NANOS -> 9;
                    };
            return time.isAdjustedToUTC()
                    ? new LocalZonedTimestampType(digits)
                    : new TimestampType(digits);
        }
        if (meaning instanceof IntLogicalTypeAnnotation integer) {
            return switch (integer.getBitWidth() * (integer.isSigned() ? 1 : 2)) {
                case Byte.SIZE -> new TinyIntType();
                case Short.SIZE -> new SmallIntType();
                case Integer.SIZE -> new IntType();
                case Long.SIZE -> new BigIntType();
                default -> new DecimalType(UNSIGNED_LONG_DIGITS, 0);
            };
        }
        if (meaning instanceof LogicalTypeAnnotation.DateLogicalTypeAnnotation) {
            return new DateType();
        }
        if (meaning instanceof LogicalTypeAnnotation.StringLogicalTypeAnnotation
                || meaning instanceof LogicalTypeAnnotation.EnumLogicalTypeAnnotation
                || meaning instanceof LogicalTypeAnnotation.JsonLogicalTypeAnnotation) {
            return VarCharType.STRING_TYPE;
        }
        if (meaning instanceof LogicalTypeAnnotation.Float16LogicalTypeAnnotation) {
            return new FloatType();
        }
        checkArgument(
                meaning == null || isUntyped(type) || READ_AS_STORED.contains(meaning.getClass()),
                "the column '%s' has the unsupported type %s",
                column,
                meaning);
        return switch (type.getPrimitiveTypeName()) {
            case BOOLEAN -> new BooleanType();
            case INT32 -> new IntType();
            case INT64 -> new BigIntType();
            case FLOAT -> new FloatType();
            case DOUBLE -> new DoubleType();
            case INT96 -> new LocalZonedTimestampType(MICROS);
            case BINARY, FIXED_LEN_BYTE_ARRAY -> new VarBinaryType(VarBinaryType.MAX_LENGTH);
        };
    }

    private static LogicalType toFlinkField(Type field) {
        return field.isRepetition(Repetition.REPEATED)
                ? new ArrayType(toFlinkValue(field))
                : toFlinkValue(field);
    }

    private static LogicalType toFlinkValue(Type type) {
        if (type.isPrimitive()) {
            return toFlink(type.getName(), type.asPrimitiveType());
        }
        GroupType group = type.asGroupType();
        if (isList(group)) {
            Type repeated = group.getType(0);
            return new ArrayType(
                    toFlinkValue(
                            hasTwoLevels(group) ? repeated : repeated.asGroupType().getType(0)));
        }
        if (isMap(group)) {
            GroupType entry = group.getType(0).asGroupType();
            LogicalType key = toFlinkField(entry.getType(0));
            return isKeySet(group)
                    ? new ArrayType(key)
                    : new MapType(key, toFlinkField(entry.getType(1)));
        }
        return isVariant(group) ? new VariantType() : toFlink(group);
    }

    private static List<Type> fields(RowType row) {
        return row.getFields().stream()
                .map(field -> toParquet(field.getName(), field.getType(), Repetition.OPTIONAL))
                .toList();
    }

    private static Type toParquet(String name, LogicalType type, Repetition repetition) {
        if (type instanceof RowType row && row.getFieldCount() > 0) {
            return new GroupType(repetition, name, fields(row));
        }
        if (type instanceof ArrayType array) {
            Type element = toParquet("element", array.getElementType(), Repetition.OPTIONAL);
            return Types.buildGroup(repetition)
                    .as(LogicalTypeAnnotation.listType())
                    .addField(new GroupType(Repetition.REPEATED, "list", element))
                    .named(name);
        }
        if (type instanceof MapType map) {
            Type key = toParquet("key", map.getKeyType(), Repetition.REQUIRED);
            Type value = toParquet("value", map.getValueType(), Repetition.OPTIONAL);
            return Types.buildGroup(repetition)
                    .as(LogicalTypeAnnotation.mapType())
                    .addField(new GroupType(Repetition.REPEATED, "key_value", key, value))
                    .named(name);
        }
        if (type instanceof VariantType) {
            return Types.buildGroup(repetition)
                    .as(LogicalTypeAnnotation.variantType(Variants.VERSION))
                    .addField(Types.required(PrimitiveTypeName.BINARY).named(Variants.METADATA))
                    .addField(Types.required(PrimitiveTypeName.BINARY).named(Variants.VALUE))
                    .named(name);
        }
        Function<PrimitiveTypeName, Types.PrimitiveBuilder<PrimitiveType>> stored =
                physical -> Types.primitive(physical, repetition);
        Types.PrimitiveBuilder<PrimitiveType> builder =
                switch (type.getTypeRoot()) {
                    case BOOLEAN -> stored.apply(PrimitiveTypeName.BOOLEAN);
                    case TINYINT ->
                            stored.apply(PrimitiveTypeName.INT32)
                                    .as(LogicalTypeAnnotation.intType(8));
                    case SMALLINT ->
                            stored.apply(PrimitiveTypeName.INT32)
                                    .as(LogicalTypeAnnotation.intType(16));
                    case INTEGER -> stored.apply(PrimitiveTypeName.INT32);
                    case BIGINT -> stored.apply(PrimitiveTypeName.INT64);
                    case FLOAT -> stored.apply(PrimitiveTypeName.FLOAT);
                    case DOUBLE -> stored.apply(PrimitiveTypeName.DOUBLE);
                    case DATE ->
                            stored.apply(PrimitiveTypeName.INT32)
                                    .as(LogicalTypeAnnotation.dateType());
                    case CHAR, VARCHAR ->
                            stored.apply(PrimitiveTypeName.BINARY)
                                    .as(LogicalTypeAnnotation.stringType());
                    case BINARY, VARBINARY -> stored.apply(PrimitiveTypeName.BINARY);
                    case DECIMAL -> {
                        int precision = LogicalTypeChecks.getPrecision(type);
                        yield (DecimalData.isCompact(precision)
                                        ? stored.apply(
                                                precision <= MAX_INT_DECIMAL
                                                        ? PrimitiveTypeName.INT32
                                                        : PrimitiveTypeName.INT64)
                                        : stored.apply(PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY)
                                                .length(WIDE_DECIMAL_BYTES))
                                .as(
                                        LogicalTypeAnnotation.decimalType(
                                                LogicalTypeChecks.getScale(type), precision));
                    }
                    // INT96 is the one form with nanoseconds that Spark reads.
                    case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                            LogicalTypeChecks.getPrecision(type) > MICROS
                                    ? stored.apply(PrimitiveTypeName.INT96)
                                    : stored.apply(PrimitiveTypeName.INT64)
                                            .as(
                                                    LogicalTypeAnnotation.timestampType(
                                                            type.is(
                                                                    LogicalTypeRoot
                                                                            .TIMESTAMP_WITH_LOCAL_TIME_ZONE),
                                                            TimeUnit.MICROS));
                    default ->
                            throw new IllegalArgumentException(
                                    "The type "
                                            + type
                                            + " of '"
                                            + name
                                            + "' is not supported in a sorted-bucket table.");
                };
        return builder.named(name);
    }
}
