package io.chunkwise.bucket.rows;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.types.logical.RowType;

/** Reads what a {@link RowPacker} made, where it lies. */
@Internal
public final class PackedRow {

    private final BinaryRowData row;
    private byte[] array = new byte[0];
    private MemorySegment[] segments = {};

    public PackedRow(RowType type) {
        row = new BinaryRowData(type.getFieldCount());
    }

    /** Points a reused row at these bytes, and returns that row. */
    public BinaryRowData at(byte[] bytes, int offset, int length) {
        if (bytes != array) {
            array = bytes;
            segments = new MemorySegment[] {MemorySegmentFactory.wrap(bytes)};
        }
        // A join often reads the same row again, and pointTo stores a reference, which costs the
        // collector's write barrier.
        if (row.getSegments() != segments
                || row.getOffset() != offset
                || row.getSizeInBytes() != length) {
            row.pointTo(segments, offset, length);
        }
        return row;
    }
}
