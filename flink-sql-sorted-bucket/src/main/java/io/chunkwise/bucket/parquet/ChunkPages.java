package io.chunkwise.bucket.parquet;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.core.memory.HeapShare;

import org.apache.flink.util.ExceptionUtils;

import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.jspecify.annotations.Nullable;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.util.Arrays;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.zip.CRC32;

/**
 * The pages of one column chunk. It holds one decompressed page and a window, which is a buffer of
 * the next bytes of the file, and so need not hold the whole chunk.
 */
final class ChunkPages {

    private static final int MAX_PAGE = (int) HeapShare.LARGEST_PAGE.limit(1 << 30);

    private final ParquetFile file;
    private final ColumnChunkMetaData chunk;
    private final int windowBytes;
    private final InputStream headers = new HeaderStream();
    private final CRC32 checksum = new CRC32();

    private byte[] window;
    private int position;
    private int limit;
    private long nextRead;
    private long unread;
    private byte[] page = new byte[0];

    private final boolean readsAhead;

    /** The bytes from {@link #nextRead} on, if they are being read ahead. */
    private @Nullable Future<byte[]> nextWindow;

    /**
     * @param readsAhead whether the next window is fetched while this one is decoded
     */
    ChunkPages(ParquetFile file, ColumnChunkMetaData chunk, int windowBytes, boolean readsAhead) {
        this.readsAhead = readsAhead;
        this.file = file;
        this.chunk = chunk;
        this.nextRead = chunk.getStartingPos();
        this.unread = chunk.getTotalSize();
        this.windowBytes = (int) Math.min(windowBytes, unread);
        this.window = new byte[this.windowBytes];
        readAhead();
    }

    /** Decompresses the next page into {@link #bytes}. */
    PageHeader next() throws IOException {
        PageHeader header = Util.readPageHeader(headers);
        int stored = header.getCompressed_page_size();
        int size = header.getUncompressed_page_size();
        if (size < 0 || stored < 0 || Math.max(size, stored) > MAX_PAGE) {
            throw new IOException(
                    "a page of " + size + " bytes is corrupt or too large for the heap");
        }
        if (header.getType() == PageType.DICTIONARY_PAGE && file.omitsDictionaryHeaders()) {
            unread += nextRead - (limit - position) - chunk.getStartingPos();
        }
        require(stored);
        if (header.isSetCrc()) {
            checksum.reset();
            checksum.update(window, position, stored);
            if ((int) checksum.getValue() != header.getCrc()) {
                throw new IOException("a page is corrupt: its checksum does not match");
            }
        }
        if (page.length < size + PackedInts.SLACK) {
            page = new byte[size + size / 16 + PackedInts.SLACK];
        }
        int plain = 0;
        if (header.getType() == PageType.DATA_PAGE_V2) {
            DataPageHeaderV2 v2 = header.getData_page_header_v2();
            plain =
                    v2.isIs_compressed()
                            ? v2.getRepetition_levels_byte_length()
                                    + v2.getDefinition_levels_byte_length()
                            : size;
            System.arraycopy(window, position, page, 0, plain);
        }
        if (plain < size) {
            PageCodecs.decompress(
                    chunk.getCodec(),
                    Bytes.wrap(window).borrow(position + plain, stored - plain),
                    Bytes.wrap(page).borrow(plain, size - plain));
        }
        position += stored;
        return header;
    }

    /** The current page, and some slack after it. */
    byte[] bytes() {
        return page;
    }

    /**
     * Releases the buffer space that a dictionary page needed. Such a page is often far larger than
     * the data pages.
     */
    void shrink() {
        page = new byte[0];
        if (window.length > windowBytes) {
            window =
                    Arrays.copyOfRange(
                            window, position, position + Math.max(windowBytes, limit - position));
            limit -= position;
            position = 0;
        }
    }

    long heldBytes() {
        return (long) window.length + page.length + (nextWindow == null ? 0 : windowBytes);
    }

    private void require(int bytes) throws IOException {
        int buffered = limit - position;
        if (buffered >= bytes) {
            return;
        }
        if (bytes - buffered > unread) {
            throw new EOFException("the column " + chunk.getPath() + " ends before its last value");
        }
        byte[] fetched = takeNextWindow();
        int wanted =
                fetched.length == 0
                        ? Math.max(bytes, window.length)
                        : Math.max(bytes, buffered + fetched.length);
        int count = (int) Math.min(unread, wanted - buffered);
        byte[] target = buffered + count > window.length ? new byte[buffered + count] : window;
        System.arraycopy(window, position, target, 0, buffered);
        System.arraycopy(fetched, 0, target, buffered, fetched.length);
        window = target;
        if (count > fetched.length) {
            file.read(
                    nextRead + fetched.length,
                    window,
                    buffered + fetched.length,
                    count - fetched.length);
        }
        nextRead += count;
        unread -= count;
        position = 0;
        limit = buffered + count;
        readAhead();
    }

    private void readAhead() {
        nextWindow =
                readsAhead && unread > 0
                        ? file.readAhead(nextRead, (int) Math.min(unread, windowBytes))
                        : null;
    }

    private byte[] takeNextWindow() throws IOException {
        try {
            return nextWindow == null ? new byte[0] : nextWindow.get();
        } catch (ExecutionException e) {
            throw new IOException(ExceptionUtils.stripExecutionException(e).getMessage(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("The scan was cancelled.");
        }
    }

    private final class HeaderStream extends InputStream {
        @Override
        public int read() throws IOException {
            require(1);
            return window[position++] & 0xFF;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            require(length);
            System.arraycopy(window, position, into, offset, length);
            position += length;
            return length;
        }
    }
}
