package io.chunkwise.index.btree;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.KWayMerge;
import io.chunkwise.core.merge.LoserTree;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Deque;

/**
 * The format of the scratch files of a merge that needs several passes. While a file is read, it
 * takes one of the budget shares that the merge has for its inputs.
 */
final class EntryFiles implements KWayMerge.SpillFormat<EntryCursor> {

    private static final int BUFFER_BYTES = 32 << 10;
    private static final int END = -1;

    private final Deque<ByteBudget> freeShares;

    EntryFiles(Deque<ByteBudget> freeShares) {
        this.freeShares = freeShares;
    }

    @Override
    public void write(LoserTree<EntryCursor> entries, Path file) throws IOException {
        try (DataOutputStream out =
                new DataOutputStream(
                        new BufferedOutputStream(Files.newOutputStream(file), BUFFER_BYTES))) {
            for (EntryCursor entry = entries.next(); entry != null; entry = entries.next()) {
                out.writeInt(entry.key.length);
                out.write(entry.key.array, entry.key.offset, entry.key.length);
                out.writeLong(entry.address);
            }
            out.writeInt(END);
        }
    }

    @Override
    public EntryCursor read(Path file) throws IOException {
        DataInputStream in =
                new DataInputStream(
                        new BufferedInputStream(Files.newInputStream(file), BUFFER_BYTES));
        ByteBudget share = freeShares.remove();
        ByteBudget.Lease buffer = share.reserve(BUFFER_BYTES);
        return new EntryCursor() {
            @Override
            public boolean advance() throws IOException {
                int length = in.readInt();
                if (length != END) {
                    key.resize(length);
                    in.readFully(key.array, 0, length);
                    address = in.readLong();
                }
                return length != END;
            }

            @Override
            public void close() throws IOException {
                buffer.close();
                freeShares.add(share);
                in.close();
            }
        };
    }
}
