package io.chunkwise.index.row;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Copies rows into an Arrow batch, so that the caller may reuse them. */
@Internal
public final class BatchBuilder implements AutoCloseable {

    private final Schema schema;
    private final ColumnBuilder columns;
    private int rows;

    /**
     * @param nullRows whether the file format can store a NULL in a ROW column
     */
    public BatchBuilder(Schema schema, RowType declared, boolean nullRows) {
        Field whole =
                new Field("", FieldType.notNullable(new ArrowType.Struct()), schema.getFields());
        this.schema = schema;
        this.columns = new NestedBuilders.Structs("", whole, declared, nullRows);
    }

    /** After a failure, the builder can only be closed. */
    public void append(RowData row) throws IOException {
        columns.appendValue(row);
        rows++;
    }

    public int rows() {
        return rows;
    }

    /** Hands over the rows, and starts anew. The caller closes the result. */
    public VectorSchemaRoot finish() {
        List<ArrowFieldNode> nodes = new ArrayList<>();
        List<ArrowBuf> buffers = new ArrayList<>();
        columns.finishValues(nodes, buffers);
        VectorSchemaRoot batch = ArrowBatches.assemble(schema, rows, nodes, buffers);
        rows = 0;
        return batch;
    }

    @Override
    public void close() {
        List<ArrowBuf> buffers = new ArrayList<>();
        columns.finishValues(new ArrayList<>(), buffers);
        buffers.forEach(ArrowBuf::close);
    }
}
