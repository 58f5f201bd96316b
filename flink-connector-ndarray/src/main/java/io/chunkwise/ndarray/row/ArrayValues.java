package io.chunkwise.ndarray.row;

import io.chunkwise.ndarray.cf.Values;

import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.binary.BinaryArrayData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import java.util.Arrays;

/** Builds the value of an ARRAY column without boxing its elements. */
final class ArrayValues {

    private ArrayValues() {}

    /** A new array of all the converted elements. */
    static ArrayData of(Values elements, LogicalType type) {
        int length = elements.nulls.length;
        if (type.isAnyOf(LogicalTypeFamily.CHARACTER_STRING, LogicalTypeFamily.TIMESTAMP)
                || type.is(LogicalTypeRoot.DECIMAL)) {
            Object[] objects = new Object[length];
            Arrays.setAll(objects, i -> elements.nulls[i] ? null : elements.objects[i]);
            return new GenericArrayData(objects);
        }
        // Size, null bits, then the elements: the layout of BinaryArrayData.
        int header = BinaryArrayData.calculateHeaderInBytes(length);
        int width = BinaryArrayData.calculateFixLengthPartSize(type);
        MemorySegment segment =
                MemorySegmentFactory.wrap(new byte[(header + length * width + 7) & -8]);
        segment.putInt(0, length);
        BinaryArrayData array = new BinaryArrayData();
        array.pointTo(segment, 0, segment.size());
        LogicalTypeRoot root = type.getTypeRoot();
        for (int i = 0; i < length; i++) {
            int at = header + i * width;
            if (elements.nulls[i]) {
                array.setNullAt(i);
                continue;
            }
            switch (root) {
                case FLOAT -> segment.putFloat(at, (float) elements.doubles[i]);
                case DOUBLE -> segment.putDouble(at, elements.doubles[i]);
                case BOOLEAN -> segment.putBoolean(at, elements.longs[i] != 0);
                case TINYINT -> segment.put(at, (byte) elements.longs[i]);
                case SMALLINT -> segment.putShort(at, (short) elements.longs[i]);
                case BIGINT -> segment.putLong(at, elements.longs[i]);
                default -> segment.putInt(at, (int) elements.longs[i]);
            }
        }
        return array;
    }
}
