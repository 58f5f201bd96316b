package io.chunkwise.bucket.rows;

import io.chunkwise.core.merge.KWayMerge;
import io.chunkwise.core.merge.LoserTree;
import io.chunkwise.core.merge.RecordCursor;
import io.chunkwise.core.merge.RecordFiles;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.nio.file.Path;

/** Scratch files of rows and their keys. */
@Internal
public final class RowFile implements KWayMerge.SpillFormat<KeyedRows> {

    private static final byte[] NOTHING = {};

    private final RowType type;

    public RowFile(RowType type) {
        this.type = type;
    }

    @Override
    public void write(LoserTree<KeyedRows> rows, Path file) throws IOException {
        RowPacker packer = new RowPacker(type);
        DataOutputSerializer key = new DataOutputSerializer(64);
        try (RecordFiles.Appender out = new RecordFiles.Appender(file)) {
            for (KeyedRows next = rows.next(); next != null; next = rows.next()) {
                key.clear();
                RecordRows.writeKey(next, NOTHING, 0, key);
                int length = packer.pack(next.row()).getSizeInBytes();
                out.add(key.getSharedBuffer(), key.length(), packer.bytes(), length);
            }
        }
    }

    @Override
    public KeyedRows read(Path file) throws IOException {
        RecordCursor records = new RecordFiles().read(file);
        return new RecordRows(type) {
            @Override
            public boolean advance() throws IOException {
                return records.advance() && setCurrent(records);
            }

            @Override
            public void close() throws IOException {
                records.close();
            }
        };
    }
}
