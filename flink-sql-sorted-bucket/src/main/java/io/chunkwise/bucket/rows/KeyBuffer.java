package io.chunkwise.bucket.rows;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.IOUtils;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The rows of one key, to be read many times. What the budget cannot hold goes to disk. */
@Internal
public final class KeyBuffer implements Closeable {

    private static final int FIRST_SIZE = 1 << 10;
    private static final long LARGEST_SIZE = 1 << 29;

    private final RowType type;
    private final RowPacker packer;
    private final RowFile format;
    private final SpillFolder spills;
    private final ByteBudget.Lease lease;
    private final long limit;

    private byte[] bytes = new byte[FIRST_SIZE];

    /** Row i lies between the offsets i and i + 1. */
    private int[] offsets = new int[16];

    private int count;
    private @Nullable Path overflow;
    private final List<Closeable> openFiles = new ArrayList<>();

    public KeyBuffer(RowType type, Workspace workspace) {
        ByteBudget budget = workspace.takeBudget();
        this.type = type;
        this.packer = new RowPacker(type);
        this.format = new RowFile(type);
        this.spills = workspace.spills();
        this.lease = budget.reserve(FIRST_SIZE);
        // Growing holds the old array and the new, beside the offsets.
        this.limit = Math.max(FIRST_SIZE, Math.min(LARGEST_SIZE, budget.size() / 3));
    }

    /**
     * Replaces the content by the input's rows of its current key.
     *
     * @param firstOnly whether one row is enough
     * @return whether the input has more rows. If so, it stands on the next.
     */
    public boolean load(KeyedRows input, boolean firstOnly) throws IOException {
        clear();
        long prefix = input.prefix();
        byte[] rest = input.rest();
        do {
            if (!(firstOnly && count > 0) && !keep(input.row())) {
                return spill(input, prefix, rest);
            }
            if (!input.advance()) {
                return false;
            }
        } while (input.hasKey(prefix, rest));
        return true;
    }

    public void clear() throws IOException {
        count = 0;
        if (overflow != null) {
            IOUtils.closeAllQuietly(openFiles);
            openFiles.clear();
            Files.delete(overflow);
            overflow = null;
        }
    }

    /** Whether it holds just one row. */
    public boolean isSingle() {
        return count == 1 && overflow == null;
    }

    /** A reader at the first row. It must be rewound once the content has changed. */
    public Reader newReader() {
        return new Reader();
    }

    @Override
    public void close() throws IOException {
        lease.close();
        clear();
    }

    private boolean keep(RowData row) {
        int length = packer.pack(row).getSizeInBytes();
        int start = offsets[count];
        if ((long) start + length > limit) {
            return false;
        }
        if (start + length > bytes.length || count + 2 > offsets.length) {
            grow(start + length);
        }
        System.arraycopy(packer.bytes(), 0, bytes, start, length);
        offsets[++count] = start + length;
        return true;
    }

    private void grow(int needed) {
        if (needed > bytes.length) {
            bytes = Arrays.copyOf(bytes, (int) Math.min(limit, 2L * needed));
        }
        if (count + 2 > offsets.length) {
            offsets = Arrays.copyOf(offsets, 2 * offsets.length);
        }
        lease.resize(bytes.length + (long) Integer.BYTES * offsets.length);
    }

    private boolean spill(KeyedRows input, long prefix, byte[] rest) throws IOException {
        Path file = spills.newFile();
        try (RowFile.Appender out = format.new Appender(file)) {
            overflow = file;
            do {
                out.add(input);
                if (!input.advance()) {
                    return false;
                }
            } while (input.hasKey(prefix, rest));
            return true;
        }
    }

    /** A pass over the rows. */
    public final class Reader {
        private final PackedRow view = new PackedRow(type);
        private int next;
        private @Nullable KeyedRows file;

        private Reader() {}

        public void rewind() throws IOException {
            closeFile();
            next = 0;
        }

        /** The next row, valid until the one after it. Null ends the pass. */
        public @Nullable RowData next() throws IOException {
            if (next < count) {
                int start = offsets[next];
                return view.at(bytes, start, offsets[++next] - start);
            }
            return overflow == null ? null : nextSpilled(overflow);
        }

        private @Nullable RowData nextSpilled(Path path) throws IOException {
            if (file == null) {
                file = format.read(path);
                openFiles.add(file);
            }
            if (file.advance()) {
                return file.row();
            }
            closeFile();
            return null;
        }

        private void closeFile() throws IOException {
            if (file != null) {
                openFiles.remove(file);
                file.close();
                file = null;
            }
        }
    }
}
