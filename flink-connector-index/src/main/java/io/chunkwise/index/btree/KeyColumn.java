package io.chunkwise.index.btree;

import io.chunkwise.index.row.ArrowBatches;
import io.chunkwise.index.row.NativeBuffer;
import io.chunkwise.index.row.Offsets;

import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** Gathers keys into the buffers of an Arrow column. */
final class KeyColumn implements AutoCloseable {

    private final KeyType type;
    private final NativeBuffer data = new NativeBuffer();
    private final @Nullable Offsets offsets;
    private final BitSet nulls = new BitSet();
    private int rows;

    KeyColumn(KeyType type) {
        this.type = type;
        this.offsets = type.newOffsets();
    }

    void add(Key key) {
        if (key.isNull()) {
            nulls.set(rows);
        }
        type.write(key, data);
        if (offsets != null) {
            offsets.add(data.size());
        }
        rows++;
    }

    void finish(List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
        ArrowBatches.startColumn(rows, nulls, nodes, buffers);
        if (offsets != null) {
            buffers.add(offsets.finish());
        }
        buffers.add(data.finish());
        rows = 0;
    }

    @Override
    public void close() {
        List<ArrowBuf> buffers = new ArrayList<>();
        finish(new ArrayList<>(), buffers);
        buffers.forEach(ArrowBuf::close);
    }
}
