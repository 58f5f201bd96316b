package io.chunkwise.cli.rows;

import io.chunkwise.core.sink.RowWidth;
import io.chunkwise.index.dataset.ArrowMemory;
import io.chunkwise.index.row.ArrowTypes;
import io.chunkwise.index.row.BatchBuilder;

import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.ArrowWriter;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/** Writes rows in Arrow's IPC formats. */
public final class ArrowRows {

    private static final int BATCH_ROWS = 1 << 16;
    private static final long BATCH_BYTES = 16 << 20;

    private ArrowRows() {}

    /** The file format, which is also Feather's. */
    public static void writeFile(Iterator<RowData> rows, RowType columns, OutputStream out)
            throws IOException {
        write(rows, columns, out, (root, channel) -> new ArrowFileWriter(root, null, channel));
    }

    /** The stream format, which a reader can take from a pipe. */
    public static void writeStream(Iterator<RowData> rows, RowType columns, OutputStream out)
            throws IOException {
        write(rows, columns, out, (root, channel) -> new ArrowStreamWriter(root, null, channel));
    }

    private static void write(
            Iterator<RowData> rows,
            RowType columns,
            OutputStream out,
            BiFunction<VectorSchemaRoot, WritableByteChannel, ArrowWriter> format)
            throws IOException {
        Schema schema = schemaOf(columns);
        RowWidth width = new RowWidth(columns, Map.of());
        try (BatchBuilder builder = new BatchBuilder(schema, columns, true);
                VectorSchemaRoot written = VectorSchemaRoot.create(schema, ArrowMemory.ALLOCATOR)) {
            // Closing the writer would mark the stream as complete, even after a failure.
            ArrowWriter writer = format.apply(written, Channels.newChannel(out));
            while (rows.hasNext()) {
                for (long bytes = 0;
                        bytes < BATCH_BYTES && builder.rows() < BATCH_ROWS && rows.hasNext(); ) {
                    RowData row = rows.next();
                    builder.append(row);
                    bytes += width.measure(row);
                }
                try (VectorSchemaRoot batch = builder.finish();
                        ArrowRecordBatch buffers = new VectorUnloader(batch).getRecordBatch()) {
                    new VectorLoader(written).load(buffers);
                }
                writer.writeBatch();
            }
            writer.end();
            out.flush();
        }
    }

    /** Arrow, unlike Lance, takes any name, such as {@code time.month}. */
    private static Schema schemaOf(RowType columns) {
        List<Field> fields = new ArrayList<>();
        for (RowType.RowField column : columns.getFields()) {
            try {
                Field unnamed =
                        ArrowTypes.schemaOf(RowType.of(column.getType()), Map.of())
                                .getFields()
                                .get(0);
                fields.add(
                        new Field(column.getName(), unnamed.getFieldType(), unnamed.getChildren()));
            } catch (ValidationException e) {
                throw new ValidationException(
                        "The column '"
                                + column.getName()
                                + "' cannot be written to Arrow: it is "
                                + column.getType().asSummaryString()
                                + ". Cast it to another type.",
                        e);
            }
        }
        return new Schema(fields);
    }
}
