package io.chunkwise.bucket.rows;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;

import static java.util.Objects.requireNonNull;

/** The rows of one key, to be read many times. What the budget cannot hold goes to disk. */
@Internal
public final class KeyBuffer implements Closeable {

    private static final int FIRST_SIZE = 1 << 10;
    private static final long LARGEST_SIZE = 1 << 29;

    private final RowType type;
    private final RowPacker packer;
    private final SpillFolder spills;
    private final ByteBudget.Lease lease;
    private final long limit;
    private byte[] bytes = new byte[FIRST_SIZE];

    /** Row i lies between the offsets i and i + 1. */
    private int[] offsets = new int[16];

    private int inMemory;
    private @Nullable SpilledRows overflow;

    public KeyBuffer(RowType type, ByteBudget budget, SpillFolder spills) {
        this.type = type;
        this.packer = new RowPacker(type);
        this.spills = spills;
        this.lease = budget.reserve(FIRST_SIZE);
        // Growing holds the old array and the new, beside the offsets.
        this.limit = Math.max(FIRST_SIZE, Math.min(LARGEST_SIZE, budget.size() / 3));
    }

    /**
     * Replaces the content by all rows of the input's current key.
     *
     * @param firstOnly whether one row is enough
     * @return whether the input has more rows. If so, its current row is the first of the next key.
     */
    public boolean load(KeyedRows input, boolean firstOnly) throws IOException {
        clear();
        long prefix = input.prefix();
        byte[] rest = input.rest();
        do {
            if (!firstOnly || size() == 0) {
                add(input.row());
            }
            if (!input.advance()) {
                return false;
            }
        } while (input.hasKey(prefix, rest));
        return true;
    }

    /** Copies a row in. All rows are added before the first is read. */
    public void add(RowData row) throws IOException {
        int length = packer.pack(row).getSizeInBytes();
        int start = offsets[inMemory];
        if (overflow == null && (long) start + length > limit) {
            overflow = new SpilledRows(spills.newFile());
        }
        if (overflow != null) {
            overflow.add(packer.bytes(), length);
            return;
        }
        if (start + length > bytes.length || inMemory + 2 > offsets.length) {
            grow(start + length);
        }
        System.arraycopy(packer.bytes(), 0, bytes, start, length);
        offsets[++inMemory] = start + length;
    }

    public long size() {
        return inMemory + (overflow == null ? 0 : overflow.size());
    }

    public void clear() throws IOException {
        inMemory = 0;
        if (overflow != null) {
            overflow.close();
            overflow = null;
        }
    }

    public RowReader newReader() {
        return new RowReader();
    }

    @Override
    public void close() throws IOException {
        lease.close();
        clear();
    }

    private void grow(int needed) {
        if (needed > bytes.length) {
            bytes = Arrays.copyOf(bytes, (int) Math.min(limit, 2L * needed));
        }
        if (inMemory + 2 > offsets.length) {
            offsets = Arrays.copyOf(offsets, 2 * offsets.length);
        }
        lease.resize(bytes.length + (long) Integer.BYTES * offsets.length);
    }

    /** Reads rows by their numbers. On disk, a row near the last one is the cheapest. */
    public final class RowReader {

        private final PackedRow view = new PackedRow(type);
        private SpilledRows.@Nullable RowPage page;

        private RowReader() {}

        /** The row is valid until this reader reads another. */
        public BinaryRowData row(long number) throws IOException {
            if (number < inMemory) {
                int start = offsets[(int) number];
                return view.at(bytes, start, offsets[(int) number + 1] - start);
            }
            page = requireNonNull(overflow).pageOf(number - inMemory, page);
            return page.row(number - inMemory, view);
        }
    }
}
