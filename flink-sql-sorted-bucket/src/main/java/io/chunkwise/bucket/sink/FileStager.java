package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.ParquetCompression;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.layout.TableFolder;
import io.chunkwise.bucket.parquet.ParquetRowWriter;
import io.chunkwise.core.commit.StoreFiles;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.ByteBudget;

import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.metrics.Counter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.IOUtils;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * Writes one writer's files to the staging area. Closing the stager deletes the files that have not
 * been reported to Flink.
 */
final class FileStager implements Closeable {

    private static final long LARGEST_ROW_GROUP = 128 << 20;

    private final StoreFiles store;
    private final RowType columns;
    private final ParquetCompression compression;
    private final ByteBudget budget;
    private final int subtask;
    private final Counter bytesOut;
    private final UUID job = UUID.randomUUID();
    private final List<String> unreported = new ArrayList<>();
    private long filesMade;

    FileStager(
            BucketTable table,
            ParquetCompression compression,
            ByteBudget budget,
            WriterInitContext context)
            throws IOException {
        this.store = StoreFiles.of(new Storage(), table.path());
        this.columns = table.select(table.storedColumns());
        this.compression = compression;
        this.budget = budget;
        this.subtask = context.getTaskInfo().getIndexOfThisSubtask();
        this.bytesOut = context.metricGroup().getNumBytesSendCounter();
    }

    /** Whether the storage accepts the names of a partition's files. */
    boolean allows(String partition) throws IOException {
        return store.allowsName(
                BucketFile.newName(partition, job, subtask, 0, filesMade, compression));
    }

    /** Only one file may be open at a time. */
    OpenFile open(String partition, int bucket) throws IOException {
        String name = BucketFile.newName(partition, job, subtask, bucket, filesMade++, compression);
        unreported.add(name);
        return new OpenFile(name);
    }

    /** Says that Flink has been told of all finished files. */
    void noteReported() {
        unreported.clear();
    }

    @Override
    public void close() throws IOException {
        for (String name : unreported) {
            store.delete(TableFolder.stagedKey(name));
        }
    }

    /** A file that is being written. Closing it before it is finished deletes it. */
    final class OpenFile implements Closeable {

        private final String name;

        private final FSDataOutputStream out;
        private final ParquetRowWriter parquet;
        private final ByteBudget.Lease lease;
        private boolean finished;

        private OpenFile(String name) throws IOException {
            long rowGroupBytes = Math.min(LARGEST_ROW_GROUP, budget.size() / 2);
            this.name = name;
            Path path = store.path(TableFolder.stagedKey(name));
            try {
                this.out = path.getFileSystem().create(path, FileSystem.WriteMode.NO_OVERWRITE);
                this.parquet = new ParquetRowWriter(out, columns, compression, rowGroupBytes);
            } catch (IOException e) {
                throw failure(e);
            }
            this.lease = budget.reserve(2 * rowGroupBytes);
        }

        /** Takes a row of the stored columns. */
        void write(RowData row) throws IOException {
            try {
                parquet.write(row);
            } catch (IOException e) {
                throw failure(e);
            }
        }

        BucketFile finish() throws IOException {
            try {
                parquet.finish();
                long length = out.getPos();
                out.close();
                store.sync(TableFolder.stagedKey(name));
                bytesOut.inc(length);
                finished = true;
                lease.close();
                return new BucketFile(name, length);
            } catch (IOException e) {
                throw failure(e);
            }
        }

        @Override
        public void close() throws IOException {
            lease.close();
            if (!finished) {
                IOUtils.closeQuietly(out);
                store.delete(TableFolder.stagedKey(name));
            }
        }

        /** Adds the file's name, which errors such as that of a full disk do not give. */
        private IOException failure(IOException cause) {
            return new IOException(
                    store.root()
                            + "/"
                            + TableFolder.stagedKey(name)
                            + ": cannot be written: "
                            + cause.getMessage(),
                    cause);
        }
    }
}
