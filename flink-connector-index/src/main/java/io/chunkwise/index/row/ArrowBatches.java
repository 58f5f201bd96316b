package io.chunkwise.index.row;

import io.chunkwise.index.dataset.ArrowMemory;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.types.pojo.Schema;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Assembles Arrow batches from finished buffers. */
@Internal
public final class ArrowBatches {

    private ArrowBatches() {}

    /** Takes over the buffers. The caller closes the result. */
    public static VectorSchemaRoot assemble(
            Schema schema, int rows, List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
        VectorSchemaRoot batch = VectorSchemaRoot.create(schema, ArrowMemory.ALLOCATOR);
        try (ArrowRecordBatch parts = new ArrowRecordBatch(rows, nodes, buffers)) {
            new VectorLoader(batch).load(parts);
        } finally {
            buffers.forEach(ArrowBuf::close);
        }
        return batch;
    }

    /**
     * Adds the start of a column, its node and its validity bits, and clears {@code nulls} for the
     * next batch.
     */
    public static void startColumn(
            int rows, BitSet nulls, List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
        nodes.add(new ArrowFieldNode(rows, nulls.cardinality()));
        if (nulls.isEmpty()) {
            buffers.add(ArrowMemory.ALLOCATOR.getEmpty());
        } else {
            nulls.flip(0, rows);
            buffers.add(bits(nulls, rows));
            nulls.clear();
        }
    }

    static ArrowBuf bits(BitSet bits, int count) {
        byte[] bytes =
                Arrays.copyOf(bits.toByteArray(), BitVectorHelper.getValidityBufferSize(count));
        NativeBuffer buffer = new NativeBuffer();
        buffer.put(bytes, 0, bytes.length);
        return buffer.finish();
    }
}
