package io.chunkwise.index.sink;

import io.chunkwise.index.dataset.LanceFile;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.ListLayouts;
import io.chunkwise.index.dataset.NativeHeap;

import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Writes batches to data files and starts a new file when one is full, or when a batch's lists need
 * another page layout. One thread uses it at a time.
 */
class DataFiles implements AutoCloseable {

    private final LanceLocation location;
    private final String format;
    private final long fileBytes;
    private final Map<String, Long> rowsOfFinished = new LinkedHashMap<>();

    private @Nullable LanceFile file;
    private ListLayouts layouts;
    private Schema schema = new Schema(List.of());
    private String name = "";
    private long rows;
    private long bytes;

    DataFiles(LanceLocation location, String format, long fileBytes) {
        this.location = location;
        this.format = format;
        this.layouts = new ListLayouts(format);
        this.fileBytes = fileBytes;
    }

    void write(VectorSchemaRoot batch, long batchBytes) throws IOException {
        if (file != null) {
            layouts.add(batch.getFieldVectors());
            if (!layouts.suitAllBatches()) {
                roll();
            }
        }
        if (file == null) {
            layouts = new ListLayouts(format);
            layouts.add(batch.getFieldVectors());
            schema = layouts.choose(batch.getSchema(), location);
            name = UUID.randomUUID() + ".lance";
            file = new LanceFile(StagedFile.locate(location, name), format);
        }
        file.write(new VectorSchemaRoot(schema, batch.getFieldVectors(), batch.getRowCount()));
        NativeHeap.recordTraffic(batchBytes);
        rows += batch.getRowCount();
        bytes += batchBytes;
        if (bytes >= fileBytes || rows >= LanceTarget.MOST_FILE_ROWS) {
            roll();
        }
    }

    /** Completes the open file, and returns the rows of each file since the last call. */
    Map<String, Long> finish() throws IOException {
        roll();
        Map<String, Long> finished = new LinkedHashMap<>(rowsOfFinished);
        rowsOfFinished.clear();
        return finished;
    }

    @Override
    public void close() throws IOException {
        roll();
    }

    private void roll() throws IOException {
        LanceFile open = file;
        if (open != null) {
            file = null;
            open.close();
            rowsOfFinished.put(name, rows);
            rows = 0;
            bytes = 0;
        }
    }
}
