package io.chunkwise.index.sink;

import io.chunkwise.core.sink.RowWidth;
import io.chunkwise.index.dataset.FileLayout;
import io.chunkwise.index.dataset.LanceFile;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.row.BatchBuilder;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.IOUtils;

import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Lists rows that a commit is to delete, by their keys or their positions. The list lies in a
 * folder of its own, because Lance's library deletes only folders. That folder is under {@code
 * data}, where a cleanup finds it if the job dies.
 */
final class RemovalFile implements Closeable {

    private static final long BATCH_BYTES = 1 << 20;

    private final LanceLocation dataset;
    private final StagedFile.Content content;
    private final BatchBuilder batch;
    private final RowWidth width;

    private @Nullable LanceFile file;
    private String name = "";
    private long rows;
    private long batchBytes;

    RemovalFile(LanceLocation dataset, StagedFile.Content content, Schema schema, RowType type) {
        this.dataset = dataset;
        this.content = content;
        this.batch = new BatchBuilder(schema, type, /* nullRows= */ true);
        this.width = new RowWidth(type, Map.of());
    }

    /** Removes a list whose commit has been made. */
    static void discard(LanceLocation dataset, StagedFile list) {
        StagedFile.locate(dataset, list.name().substring(0, list.name().indexOf('/'))).discard();
    }

    void add(RowData row) throws IOException {
        batch.append(row);
        batchBytes += width.measure(row);
        if (batchBytes >= BATCH_BYTES) {
            writeBatch();
        }
    }

    /** Completes the list of the rows since the last call, if there are any. */
    List<StagedFile> finish() throws IOException {
        writeBatch();
        LanceFile open = file;
        if (open == null) {
            return List.of();
        }
        file = null;
        open.close();
        try (Snapshot latest = dataset.latest()) {
            FileLayout none = new FileLayout(latest.format(), List.of(), List.of());
            return List.of(new StagedFile(name, rows, latest.version(), none, content));
        }
    }

    @Override
    public void close() {
        IOUtils.closeAllQuietly(file, batch);
    }

    private void writeBatch() throws IOException {
        if (batch.rows() == 0) {
            return;
        }
        if (file == null) {
            name = UUID.randomUUID() + "/removals.lance";
            rows = 0;
            file = new LanceFile(StagedFile.locate(dataset, name), "2.1");
        }
        rows += batch.rows();
        batchBytes = 0;
        try (VectorSchemaRoot full = batch.finish()) {
            file.write(full);
        }
    }
}
