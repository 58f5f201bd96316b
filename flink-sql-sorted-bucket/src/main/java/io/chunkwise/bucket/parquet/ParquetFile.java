package io.chunkwise.bucket.parquet;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;

import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;

/** An open Parquet file and its footer. */
@Internal
public final class ParquetFile implements Closeable {

    private static final int TAIL = 8;
    private static final int MAX_FOOTER = 64 << 20;

    /** A file moves when it is committed, and again when it is replaced. */
    private static final int MOST_MOVES = 2;

    /** These threads only wait for storage, and end when they have been idle for a while. */
    private static final ThreadPoolExecutor READERS =
            new ThreadPoolExecutor(
                    32,
                    32,
                    2,
                    TimeUnit.SECONDS,
                    new LinkedBlockingQueue<>(),
                    new ExecutorThreadFactory("chunkwise-read-ahead"));

    static {
        READERS.allowCoreThreadTimeOut(true);
    }

    private final String name;
    private final @Nullable Locator locator;
    private final LongAdder bytesRead;
    private final ParquetMetadata footer;
    private FSDataInputStream in;
    private volatile boolean closed;

    /** Opens a file in whichever place it is by now. */
    @FunctionalInterface
    public interface Locator {
        FSDataInputStream open() throws IOException;
    }

    /**
     * Opens a file that a commit may move while it is read. On an object store an open stream does
     * not follow the move, so a read that fails is tried again on a new stream.
     */
    public ParquetFile(String name, Locator locator, long length, LongAdder bytesRead)
            throws IOException {
        this(name, locator.open(), locator, length, bytesRead);
    }

    /**
     * Takes over the stream.
     *
     * @param name what errors call the file
     */
    public ParquetFile(String name, FSDataInputStream in, long length, LongAdder bytesRead)
            throws IOException {
        this(name, in, null, length, bytesRead);
    }

    private ParquetFile(
            String name,
            FSDataInputStream in,
            @Nullable Locator locator,
            long length,
            LongAdder bytesRead)
            throws IOException {
        this.name = name;
        this.in = in;
        this.locator = locator;
        this.bytesRead = bytesRead;
        try {
            this.footer = readFooter(length);
        } catch (IOException | RuntimeException e) {
            IOUtils.closeQuietly(in);
            throw failure(e);
        }
    }

    public String name() {
        return name;
    }

    public List<BlockMetaData> rowGroups() {
        return footer.getBlocks();
    }

    /** The file's wanted columns, as the narrowest types that hold them. */
    public RowType inferColumns(Predicate<String> wanted) throws IOException {
        try {
            return ParquetSchemas.toFlink(
                    schema().withNewFields(
                                    schema().getFields().stream()
                                            .filter(field -> wanted.test(field.getName()))
                                            .toList()));
        } catch (IllegalArgumentException e) {
            throw failure(e);
        }
    }

    /**
     * Whether {@link ParquetRowWriter} wrote the file with exactly these columns, so that reading
     * them loses nothing.
     */
    public boolean wasWrittenAs(RowType columns) {
        return columns.asSerializableString()
                .equals(properties().get(ParquetRowWriter.DECLARED_COLUMNS));
    }

    /** Waits for a read that is under way. Reads that have not begun are dropped. */
    @Override
    public void close() throws IOException {
        closed = true;
        synchronized (this) {
            in.close();
        }
    }

    MessageType schema() {
        return footer.getFileMetaData().getSchema();
    }

    Map<String, String> properties() {
        return footer.getFileMetaData().getKeyValueMetaData();
    }

    /**
     * Whether a chunk's size leaves out the header of its dictionary page. The first parquet-mr
     * releases did that, and gave no version.
     */
    boolean omitsDictionaryHeaders() {
        return "parquet-mr".equals(footer.getFileMetaData().getCreatedBy());
    }

    /** Reads on another thread. A file has one stream, so its reads still take turns. */
    Future<byte[]> readAhead(long position, int length) {
        return READERS.submit(
                () -> {
                    byte[] bytes = new byte[length];
                    read(position, bytes, 0, length);
                    return bytes;
                });
    }

    synchronized void read(long position, byte[] into, int offset, int length) throws IOException {
        if (closed) {
            throw new IOException("the file is closed");
        }
        if (fill(position, Bytes.wrap(into).borrow(offset, length)) < length) {
            throw new EOFException("the file is truncated");
        }
        bytesRead.add(length);
    }

    /** Wraps a failure in an exception that names the file. */
    IOException failure(Exception cause) {
        boolean explained =
                cause instanceof IOException || cause instanceof IllegalArgumentException;
        return new IOException(
                name + ": " + (explained ? cause.getMessage() : "the file is corrupt: " + cause),
                cause);
    }

    private int fill(long position, Bytes into) throws IOException {
        for (int moves = 0; ; moves++) {
            try {
                return Storage.fill(in, position, into);
            } catch (IOException e) {
                if (locator == null
                        || moves == MOST_MOVES
                        || closed
                        || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                IOUtils.closeQuietly(in);
                in = locator.open();
            }
        }
    }

    private ParquetMetadata readFooter(long length) throws IOException {
        if (length < TAIL + 4) {
            throw new IOException("the file is too short to be Parquet");
        }
        byte[] tail = new byte[TAIL];
        read(length - TAIL, tail, 0, TAIL);
        String magic = new String(tail, 4, 4, StandardCharsets.ISO_8859_1);
        if (!magic.equals("PAR1")) {
            throw new IOException(
                    magic.startsWith("ORC")
                            ? "ORC files are not supported, only Parquet"
                            : magic.equals("PARE")
                                    ? "encrypted Parquet is not supported"
                                    : "the file is not Parquet, or is truncated");
        }
        int size = BytesUtils.readIntLittleEndian(tail, 0);
        if (size < 0 || size > Math.min(MAX_FOOTER, length - TAIL)) {
            throw new IOException("the footer is corrupt or over 64 MiB: " + size + " bytes");
        }
        byte[] bytes = new byte[size];
        read(length - TAIL - size, bytes, 0, size);
        return new ParquetMetadataConverter()
                .fromParquetMetadata(Util.readFileMetaData(new ByteArrayInputStream(bytes)));
    }
}
