package io.chunkwise.index.row;

import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.binary.BinaryArrayData;

import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.types.pojo.ArrowType;

/**
 * Turns Arrow lists of numbers into Flink arrays with one bulk copy each, since both store the
 * numbers in the same bits.
 */
final class NumberArrays {

    private final ArrowBuf elements;
    private final int width;
    private final boolean reuse;
    private BinaryArrayData array = new BinaryArrayData();
    private int length = -1;

    NumberArrays(BaseFixedWidthVector elements, boolean reuse) {
        this.elements = elements.getDataBuffer();
        this.width = elements.getTypeWidth();
        this.reuse = reuse;
    }

    static boolean canCopy(FieldVector elements) {
        boolean sameBits =
                elements instanceof Float4Vector
                        || elements instanceof Float8Vector
                        || (elements.getField().getType() instanceof ArrowType.Int integer
                                && integer.getIsSigned());
        return sameBits && elements.getNullCount() == 0;
    }

    ArrayData copy(int from, int to) {
        int header = BinaryArrayData.calculateHeaderInBytes(to - from);
        int bytes = Math.multiplyExact(to - from, width);
        if (!reuse || to - from != length) {
            length = to - from;
            MemorySegment segment =
                    MemorySegmentFactory.wrap(
                            new byte[(header + bytes + Long.BYTES - 1) & -Long.BYTES]);
            segment.putInt(0, length);
            array = new BinaryArrayData();
            array.pointTo(segment, 0, segment.size());
        }
        elements.getBytes((long) from * width, array.getSegments()[0].getArray(), header, bytes);
        return array;
    }
}
