package io.chunkwise.index.row;

import io.chunkwise.index.dataset.ArrowMemory;

import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeUtils;

import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float2Vector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.arrow.vector.complex.MapVector;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;

/** Makes the reader of any column that {@link ArrowTypes#typeOf} has a type for. */
final class ValueReaders {

    private static final long MILLIS_PER_SECOND = 1_000;
    private static final long MILLIS_PER_DAY = 86_400_000;
    private static final long NANOS_PER_MILLI = 1_000_000;

    private ValueReaders() {}

    static ValueReader of(FieldVector vector, LogicalType type, boolean reuse) {
        if (vector.getField().getType() instanceof ArrowType.Null) {
            return index -> null;
        }
        ValueReader values = ofPresent(vector, type, reuse);
        return vector.getNullCount() == 0
                ? values
                : index -> vector.isNull(index) ? null : values.read(index);
    }

    private static ValueReader ofPresent(FieldVector vector, LogicalType type, boolean reuse) {
        ArrowType stored = vector.getField().getType();
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> index -> ((BitVector) vector).get(index) != 0;
            case TINYINT -> index -> (byte) integer(vector, index);
            case SMALLINT -> index -> (short) integer(vector, index);
            case INTEGER ->
                    vector instanceof IntVector
                            ? bytesOf(vector).asIntBuffer()::get
                            : index -> (int) integer(vector, index);
            case BIGINT ->
                    vector instanceof BigIntVector
                            ? bytesOf(vector).asLongBuffer()::get
                            : index -> integer(vector, index);
            case FLOAT ->
                    vector instanceof Float2Vector halves
                            ? halves::getValueAsFloat
                            : bytesOf(vector).asFloatBuffer()::get;
            case DOUBLE -> bytesOf(vector).asDoubleBuffer()::get;
            case DECIMAL -> decimals(vector, (DecimalType) type);
            case CHAR, VARCHAR ->
                    index -> StringData.fromBytes(((VariableWidthFieldVector) vector).get(index));
            case BINARY, VARBINARY -> vector::getObject;
            case DATE -> {
                long perDay =
                        ((ArrowType.Date) stored).getUnit() == DateUnit.DAY ? 1 : MILLIS_PER_DAY;
                yield index -> (int) Math.floorDiv(integer(vector, index), perDay);
            }
            case TIME_WITHOUT_TIME_ZONE -> {
                long ticks = ArrowTypes.ticksPerSecond(((ArrowType.Time) stored).getUnit());
                yield index -> (int) (integer(vector, index) * MILLIS_PER_SECOND / ticks);
            }
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
                long ticks = ArrowTypes.ticksPerSecond(((ArrowType.Timestamp) stored).getUnit());
                yield index -> timestamp(integer(vector, index), ticks);
            }
            case ARRAY -> arrays(vector, ((ArrayType) type).getElementType(), reuse);
            case MAP, MULTISET -> maps((MapVector) vector, ArrowTypes.entryOf(type));
            case ROW -> rows(vector, (RowType) type);
            default -> throw new IllegalArgumentException("No column is read as " + type + ".");
        };
    }

    private static ByteBuffer bytesOf(FieldVector vector) {
        return ArrowMemory.view(vector.getDataBuffer());
    }

    private static long integer(FieldVector vector, int index) {
        if (vector instanceof BaseIntVector integers) {
            return integers.getValueAsLong(index);
        }
        return ((BaseFixedWidthVector) vector).getTypeWidth() == Long.BYTES
                ? vector.getDataBuffer().getLong((long) index * Long.BYTES)
                : vector.getDataBuffer().getInt((long) index * Integer.BYTES);
    }

    private static ValueReader decimals(FieldVector vector, DecimalType type) {
        return index ->
                DecimalData.fromBigDecimal(
                        vector instanceof UInt8Vector unsigned
                                ? new BigDecimal(Long.toUnsignedString(unsigned.get(index)))
                                : (BigDecimal) vector.getObject(index),
                        type.getPrecision(),
                        type.getScale());
    }

    private static TimestampData timestamp(long ticks, long perSecond) {
        if (perSecond < MILLIS_PER_SECOND) {
            return TimestampData.fromEpochMillis(Math.multiplyExact(ticks, MILLIS_PER_SECOND));
        }
        long perMilli = perSecond / MILLIS_PER_SECOND;
        return TimestampData.fromEpochMillis(
                Math.floorDiv(ticks, perMilli),
                (int) (Math.floorMod(ticks, perMilli) * NANOS_PER_MILLI / perMilli));
    }

    private static ValueReader arrays(FieldVector vector, LogicalType element, boolean reuse) {
        IntUnaryOperator starts = startsOf(vector);
        FieldVector elements = vector.getChildrenFromFields().get(0);
        if (NumberArrays.canCopy(elements)) {
            NumberArrays arrays = new NumberArrays((BaseFixedWidthVector) elements, reuse);
            return index -> arrays.copy(starts.applyAsInt(index), starts.applyAsInt(index + 1));
        }
        ValueReader values = of(elements, element, /* reuse= */ false);
        // Flink's converters cast the array to one of the elements' class.
        Class<?> elementClass = LogicalTypeUtils.toInternalConversionClass(element);
        return index -> {
            int start = starts.applyAsInt(index);
            Object[] array =
                    (Object[])
                            Array.newInstance(elementClass, starts.applyAsInt(index + 1) - start);
            Arrays.setAll(array, i -> values.read(start + i));
            return new GenericArrayData(array);
        };
    }

    private static IntUnaryOperator startsOf(FieldVector lists) {
        if (lists instanceof FixedSizeListVector fixed) {
            return index -> index * fixed.getListSize();
        }
        ArrowBuf offsets = lists.getOffsetBuffer();
        return lists instanceof LargeListVector
                ? index -> Math.toIntExact(offsets.getLong((long) index * Long.BYTES))
                : index -> offsets.getInt((long) index * Integer.BYTES);
    }

    private static ValueReader maps(MapVector vector, RowType entry) {
        List<FieldVector> parts = vector.getDataVector().getChildrenFromFields();
        ValueReader keys = of(parts.get(0), entry.getTypeAt(0), /* reuse= */ false);
        ValueReader values = of(parts.get(1), entry.getTypeAt(1), /* reuse= */ false);
        return index -> {
            Map<Object, Object> map = new LinkedHashMap<>();
            for (int i = vector.getElementStartIndex(index);
                    i < vector.getElementEndIndex(index);
                    i++) {
                map.put(keys.read(i), values.read(i));
            }
            return new GenericMapData(map);
        };
    }

    private static ValueReader rows(FieldVector vector, RowType type) {
        ValueReader[] fields = new ValueReader[type.getFieldCount()];
        Arrays.setAll(
                fields,
                i ->
                        of(
                                vector.getChildrenFromFields().get(i),
                                type.getTypeAt(i),
                                /* reuse= */ false));
        return index -> {
            GenericRowData row = new GenericRowData(fields.length);
            for (int i = 0; i < fields.length; i++) {
                row.setField(i, fields[i].read(index));
            }
            return row;
        };
    }
}
