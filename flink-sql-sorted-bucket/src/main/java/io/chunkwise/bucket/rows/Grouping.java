package io.chunkwise.bucket.rows;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import java.util.List;

/** Some columns of a row in binary form, which is how Flink tells groups apart. */
@Internal
public final class Grouping {

    private final ProjectedRowData projected;
    private final RowPacker packer;

    private BinaryRowData values = new BinaryRowData(0);

    public Grouping(RowType row, List<Integer> columns) {
        projected = ProjectedRowData.from(columns.stream().mapToInt(column -> column).toArray());
        packer =
                new RowPacker(
                        RowType.of(
                                columns.stream().map(row::getTypeAt).toArray(LogicalType[]::new)));
    }

    /** Copies the row's values in, until the next call. */
    BinaryRowData take(RowData row) {
        values = packer.pack(projected.replaceRow(row));
        return values;
    }

    BinaryRowData values() {
        return values;
    }

    byte[] bytes() {
        return packer.bytes();
    }
}
