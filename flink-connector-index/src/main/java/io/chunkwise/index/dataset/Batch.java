package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.dictionary.DictionaryEncoder;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Columns that Lance has read, kept beyond the life of their reader. */
@Internal
public record Batch(List<FieldVector> columns, int rows) implements AutoCloseable {

    /** Takes over all of a reader's batches without copying them. */
    public static List<Batch> drain(ArrowReader reader) throws IOException {
        List<Batch> batches = new ArrayList<>();
        try {
            while (reader.loadNextBatch()) {
                batches.add(keep(reader));
            }
            return batches;
        } catch (IOException | RuntimeException e) {
            batches.forEach(Batch::close);
            throw e;
        }
    }

    public long bytes() {
        return columns.stream().mapToLong(FieldVector::getBufferSize).sum();
    }

    @Override
    public void close() {
        columns.forEach(FieldVector::close);
    }

    private static Batch keep(ArrowReader reader) throws IOException {
        VectorSchemaRoot loaded = reader.getVectorSchemaRoot();
        VectorSchemaRoot kept = VectorSchemaRoot.create(loaded.getSchema(), ArrowMemory.ALLOCATOR);
        try (ArrowRecordBatch buffers = new VectorUnloader(loaded).getRecordBatch()) {
            new VectorLoader(kept).load(buffers);
        }
        List<FieldVector> columns = new ArrayList<>();
        for (FieldVector column : kept.getFieldVectors()) {
            DictionaryEncoding encoding = column.getField().getDictionary();
            if (encoding == null) {
                columns.add(column);
            } else {
                try (column) {
                    columns.add(
                            (FieldVector)
                                    DictionaryEncoder.decode(
                                            column, reader.lookup(encoding.getId())));
                }
            }
        }
        return new Batch(columns, loaded.getRowCount());
    }
}
