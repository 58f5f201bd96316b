package io.chunkwise.bucket.rows;

import io.chunkwise.core.merge.KWayMerge;
import io.chunkwise.core.merge.LoserTree;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Scratch files of rows and their keys. */
@Internal
public final class RowFile implements KWayMerge.SpillFormat<KeyedRows> {

    private static final int BUFFER = 32 << 10;
    private static final int END = -1;

    private final RowType type;

    public RowFile(RowType type) {
        this.type = type;
    }

    @Override
    public void write(LoserTree<KeyedRows> rows, Path file) throws IOException {
        try (Appender out = new Appender(file)) {
            for (KeyedRows next = rows.next(); next != null; next = rows.next()) {
                out.add(next);
            }
        }
    }

    @Override
    public KeyedRows read(Path file) throws IOException {
        DataInputStream in =
                new DataInputStream(new BufferedInputStream(Files.newInputStream(file), BUFFER));
        PackedRow view = new PackedRow(type);
        return new KeyedRows() {
            private byte[] bytes = new byte[64];

            @Override
            public boolean advance() throws IOException {
                int length = in.readInt();
                if (length == END) {
                    return false;
                }
                long prefix = in.readLong();
                byte[] rest = new byte[in.readInt()];
                in.readFully(rest);
                if (bytes.length < length) {
                    bytes = new byte[length];
                }
                in.readFully(bytes, 0, length);
                return standOn(prefix, rest, view.at(bytes, 0, length));
            }

            @Override
            public void close() throws IOException {
                in.close();
            }
        };
    }

    /** Writes one file. */
    final class Appender implements Closeable {
        private final DataOutputStream out;
        private final RowPacker packer = new RowPacker(type);

        Appender(Path file) throws IOException {
            out =
                    new DataOutputStream(
                            new BufferedOutputStream(Files.newOutputStream(file), BUFFER));
        }

        void add(KeyedRows rows) throws IOException {
            int length = packer.pack(rows.row()).getSizeInBytes();
            out.writeInt(length);
            out.writeLong(rows.prefix());
            out.writeInt(rows.rest().length);
            out.write(rows.rest());
            out.write(packer.bytes(), 0, length);
        }

        @Override
        public void close() throws IOException {
            try (out) {
                out.writeInt(END);
            }
        }
    }
}
