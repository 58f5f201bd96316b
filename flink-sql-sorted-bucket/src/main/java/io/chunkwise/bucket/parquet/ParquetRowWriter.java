package io.chunkwise.bucket.parquet;

import io.chunkwise.bucket.ParquetCompression;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;

/** Writes rows to one file, and holds one row group in memory. */
@Internal
public final class ParquetRowWriter {

    private static final int ROWS_PER_SIZE_CHECK = 8;
    private static final int SMALLEST_PAGE = 16 << 10;
    private static final int LARGEST_PAGE = 1 << 20;

    /** The footer's property that holds the declared types, which say more than Parquet's. */
    static final String DECLARED_COLUMNS = "io.chunkwise.columns";

    private final RowType declared;
    private final ParquetCompression compression;
    private final MessageType schema;
    private final ParquetProperties properties;
    private final ValueWriters.ValueWriter fields;
    private final ParquetFileWriter file;
    private final long rowGroupBytes;

    private @Nullable RowGroup group;

    /** The caller closes the stream, after {@link #finish}. */
    public ParquetRowWriter(
            OutputStream out, RowType columns, ParquetCompression compression, long rowGroupBytes)
            throws IOException {
        this.declared = columns;
        this.compression = compression;
        this.schema = ParquetSchemas.toParquet(columns);
        this.fields = ValueWriters.fields(columns);
        this.rowGroupBytes = rowGroupBytes;
        // Parquet does not count dictionaries in a row group's buffered size, so the more columns
        // there are, the smaller each dictionary must be.
        int page =
                (int)
                        Math.max(
                                SMALLEST_PAGE,
                                Math.min(
                                        LARGEST_PAGE,
                                        rowGroupBytes / 4 / schema.getColumns().size()));
        this.properties =
                ParquetProperties.builder()
                        .withPageSize(page)
                        .withDictionaryPageSize(page)
                        .withMinRowCountForPageSizeCheck(ROWS_PER_SIZE_CHECK)
                        .build();
        this.file =
                new ParquetFileWriter(
                        new CountingOutput(out),
                        schema,
                        ParquetFileWriter.Mode.CREATE,
                        rowGroupBytes,
                        0,
                        null,
                        properties);
        file.start();
    }

    /** What Spark puts before ".parquet" in the name of a file with this codec. */
    public static String extension(ParquetCompression compression) {
        return PageCodecs.nameOf(compression).getExtension();
    }

    public void write(RowData row) throws IOException {
        if (group == null) {
            group = new RowGroup();
        }
        group.records.startMessage();
        fields.write(row, group.records);
        group.records.endMessage();
        if (++group.rows % ROWS_PER_SIZE_CHECK == 0
                && group.columns.getBufferedSize() >= rowGroupBytes) {
            endRowGroup();
        }
    }

    /** Writes the footer. */
    public void finish() throws IOException {
        endRowGroup();
        file.end(Map.of(DECLARED_COLUMNS, declared.asSerializableString()));
    }

    private void endRowGroup() throws IOException {
        if (group != null) {
            group.records.flush();
            file.startBlock(group.rows);
            group.columns.flush();
            group.pages.flushToFileWriter(file);
            file.endBlock();
            group.columns.close();
            group.pages.close();
            group = null;
        }
    }

    private final class RowGroup {
        final ColumnChunkPageWriteStore pages =
                new ColumnChunkPageWriteStore(
                        PageCodecs.compressor(compression),
                        schema,
                        properties.getAllocator(),
                        properties.getColumnIndexTruncateLength(),
                        true);
        final ColumnWriteStore columns = properties.newColumnWriteStore(schema, pages);
        final RecordConsumer records =
                new ColumnIOFactory().getColumnIO(schema).getRecordWriter(columns);
        long rows;
    }

    /** Buffers Parquet's many small writes, and leaves the stream open. */
    private static final class CountingOutput extends PositionOutputStream implements OutputFile {
        private final OutputStream out;
        private long position;

        CountingOutput(OutputStream out) {
            this.out = new BufferedOutputStream(out, 64 << 10);
        }

        @Override
        public PositionOutputStream create(long blockSize) {
            return this;
        }

        @Override
        public PositionOutputStream createOrOverwrite(long blockSize) {
            return this;
        }

        @Override
        public boolean supportsBlockSize() {
            return false;
        }

        @Override
        public long defaultBlockSize() {
            return 0;
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public void write(int value) throws IOException {
            out.write(value);
            position++;
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            out.write(bytes, offset, length);
            position += length;
        }

        @Override
        public void close() throws IOException {
            out.flush();
        }
    }
}
