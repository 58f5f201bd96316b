package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.batch.KeyedBatches;
import io.chunkwise.bucket.filter.RowFilter;
import io.chunkwise.bucket.key.ValueRange;
import io.chunkwise.bucket.layout.Partitions;
import io.chunkwise.bucket.layout.TableFolder;
import io.chunkwise.bucket.parquet.BatchReader;
import io.chunkwise.bucket.parquet.FileColumns;
import io.chunkwise.bucket.parquet.ParquetFile;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.ByteBudget;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;

import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

import static java.util.Objects.requireNonNull;

/**
 * Opens one part of a file for a {@link TableRead}. After {@link #close} the reader holds no memory
 * or file, and can be opened again.
 */
final class FilePartReader implements Closeable {

    private static final int SMALLEST_WINDOW = 16 << 10;

    /** Longer local reads would save few calls, and push their bytes out of the cache. */
    private static final int LOCAL_WINDOW = 256 << 10;

    private static final int LARGEST_WINDOW = 2 << 20;

    private final TableRead read;
    private final FilePart part;

    private final LongAdder bytesRead;
    private final List<String> stored;

    private @Nullable ParquetFile file;
    private @Nullable Selection selected;
    private ByteBudget.@Nullable Lease lease;

    private record Selection(FileColumns columns, List<BlockMetaData> groups) {
        long footprint() {
            return columns.footprint(groups);
        }
    }

    FilePartReader(TableRead read, FilePart part, LongAdder bytesRead) {
        this.read = read;
        this.part = part;

        this.bytesRead = bytesRead;
        this.stored =
                read.columns().stream()
                        .filter(column -> !read.table().partitionColumns().contains(column))
                        .toList();
    }

    /** The least memory that reading the part takes. */
    long footprint() throws IOException {
        Selection selection = select();
        return selection.footprint() + (long) SMALLEST_WINDOW * selection.columns().width();
    }

    /**
     * @param allowance this file's part of the budget. What exceeds the footprint is spent on
     *     longer reads.
     */
    KeyedBatches open(ByteBudget budget, long allowance) throws IOException {
        Selection selection = select();
        long surplus =
                (allowance - selection.footprint()) / Math.max(1, selection.columns().width());
        // A local disk reads ahead by itself. Reading ahead holds a second window.
        boolean readsAhead =
                Storage.isRemote(read.table().path()) && surplus >= 2 * SMALLEST_WINDOW;
        long wanted =
                Storage.isRemote(read.table().path())
                        ? Math.min(LARGEST_WINDOW, readsAhead ? surplus / 2 : surplus)
                        : Math.min(LOCAL_WINDOW, surplus);
        int window = (int) Math.max(SMALLEST_WINDOW, wanted);
        lease = budget.reserve(selection.footprint());
        BatchReader batches = new BatchReader(selection.columns(), selection.groups(), window);
        if (readsAhead) {
            batches.startReadingAhead();
        }

        BucketTable table = read.table();
        String name = requireNonNull(file).name();
        GenericRowData partition = new Partitions(table).valuesOf(part.file());
        List<FileBatches.ColumnOrigin> columns = new ArrayList<>();
        for (String column : read.columns()) {
            int level = table.partitionColumns().indexOf(column);
            columns.add(
                    new FileBatches.ColumnOrigin(
                            stored.indexOf(column), level < 0 ? null : partition.getField(level)));
        }
        if (read.withPath()) {
            columns.add(new FileBatches.ColumnOrigin(-1, StringData.fromString(name)));
        }
        KeyCheck check =
                read.order().isEmpty() ? null : new KeyCheck(read, name, part.file().bucket());
        return new FileBatches(read.type(), batches, columns, check, lease, this);
    }

    @Override
    public void close() throws IOException {
        selected = null;
        if (lease != null) {
            lease.close();
        }
        if (file != null) {
            file.close();
            file = null;
        }
    }

    private Selection select() throws IOException {
        if (selected != null) {
            return selected;
        }
        BucketTable table = read.table();
        file = new TableFolder(table.path()).open(part.file(), bytesRead);
        FileColumns columns = new FileColumns(file, table.select(stored), table.bucketColumns());
        GenericRowData partition = new Partitions(table).valuesOf(part.file());
        List<BlockMetaData> groups = new ArrayList<>();
        for (BlockMetaData group : file.rowGroups()) {
            if (group.getRowCount() == 0
                    || group.getStartingPos() < part.start()
                    || group.getStartingPos() >= part.end()) {
                continue;
            }
            RowFilter.Ranges ranges =
                    column ->
                            table.partitionColumns().contains(column)
                                    ? ValueRange.only(
                                            partition.getField(
                                                    table.partitionColumns().indexOf(column)))
                                    : columns.range(
                                            group,
                                            new RowType.RowField(column, table.typeOf(column)));
            if (read.filter().mayMatch(ranges)) {
                groups.add(group);
            }
        }
        selected = new Selection(columns, groups);
        return selected;
    }
}
