package io.chunkwise.bucket.rows;

import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.binary.BinaryRowData;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

import static java.util.Objects.requireNonNull;

/** A scratch file of packed rows, in pages that can be read in any order. Closing deletes it. */
final class SpilledRows implements Closeable {

    private static final int PAGE_BYTES = 64 << 10;

    private final Path path;
    private final RandomAccessFile file;

    /** Where each page lies, by the number of its first row. */
    private final NavigableMap<Long, PagePlace> pages = new TreeMap<>();

    /** The rows of the page that is not yet written, each after its length. */
    private final DataOutputSerializer unwritten = new DataOutputSerializer(PAGE_BYTES);

    private long writtenRows;
    private long size;

    private record PagePlace(long position, int bytes, int rows) {}

    SpilledRows(Path path) throws IOException {
        this.path = path;
        this.file = new RandomAccessFile(path.toFile(), "rw");
    }

    long size() {
        return size;
    }

    void add(byte[] row, int length) throws IOException {
        unwritten.writeInt(length);
        unwritten.write(row, 0, length);
        size++;
        if (unwritten.length() >= PAGE_BYTES) {
            writePage();
        }
    }

    /**
     * The page that contains a row. It is read from disk unless the caller's cached page contains
     * the row.
     */
    RowPage pageOf(long row, @Nullable RowPage cached) throws IOException {
        if (cached != null
                && cached.isIn(this)
                && row >= cached.firstRow
                && row < cached.firstRow + cached.starts.length) {
            return cached;
        }
        if (size > writtenRows) {
            writePage();
        }
        Map.Entry<Long, PagePlace> page = requireNonNull(pages.floorEntry(row));
        return new RowPage(page.getKey(), page.getValue());
    }

    @Override
    public void close() throws IOException {
        file.close();
        Files.delete(path);
    }

    private void writePage() throws IOException {
        pages.put(
                writtenRows,
                new PagePlace(
                        file.getFilePointer(), unwritten.length(), (int) (size - writtenRows)));
        file.write(unwritten.getSharedBuffer(), 0, unwritten.length());
        unwritten.clear();
        writtenRows = size;
    }

    /** Neighbouring rows, in memory. */
    final class RowPage {

        private final long firstRow;
        private final ByteBuffer bytes;
        private final int[] starts;

        private RowPage(long firstRow, PagePlace extent) throws IOException {
            this.firstRow = firstRow;
            this.bytes = ByteBuffer.allocate(extent.bytes());
            this.starts = new int[extent.rows()];
            file.seek(extent.position());
            file.readFully(bytes.array());
            for (int row = 1; row < starts.length; row++) {
                starts[row] = starts[row - 1] + Integer.BYTES + bytes.getInt(starts[row - 1]);
            }
        }

        BinaryRowData row(long number, PackedRow view) {
            int start = starts[(int) (number - firstRow)];
            return view.at(bytes.array(), start + Integer.BYTES, bytes.getInt(start));
        }

        private boolean isIn(SpilledRows other) {
            return other == SpilledRows.this;
        }
    }
}
