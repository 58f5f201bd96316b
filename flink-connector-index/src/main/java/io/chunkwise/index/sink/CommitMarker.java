package io.chunkwise.index.sink;

import io.chunkwise.core.commit.SinkProgress;
import io.chunkwise.index.dataset.ArrowMemory;
import io.chunkwise.index.dataset.LanceFile;
import io.chunkwise.index.dataset.LanceLocation;

import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;
import org.lance.file.LanceFileReader;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A sink's progress, in a small file beside the dataset that outlives compaction and cleanup.
 *
 * @param version the dataset's version up to which the marker knows all of the sink's commits
 */
record CommitMarker(SinkProgress progress, long version) {

    /** The format of the marker file. Format 2, of release 0.1.0, has only the runs. */
    private static final int FORMAT = 3;

    private static final String FORMAT_KEY = "chunkwise.version";
    private static final String VERSION_KEY = "chunkwise.dataset-version";
    private static final String ENDED_JOB_KEY = "chunkwise.ended-job";
    private static final String RUN = "run";
    private static final String SEQUENCE = "checkpoint";
    private static final int BATCH_ROWS = 128;

    static LanceLocation locate(LanceLocation dataset, String sink) {
        return dataset.resolve("_chunkwise/" + sink + "/commits.lance");
    }

    /** Null if there is no such file. */
    static @Nullable CommitMarker read(LanceLocation file) throws IOException {
        try {
            return LanceFile.read(file, CommitMarker::read);
        } catch (IOException e) {
            // Lance's Java library has no exception type for a missing file.
            if (String.valueOf(e.getMessage())
                    .matches("(?s).*Object at location .* not found: .*")) {
                return null;
            }
            throw e;
        }
    }

    /** The file appears whole, in place of any earlier one. */
    void write(LanceLocation file) throws IOException {
        try (VarCharVector runs = new VarCharVector(RUN, ArrowMemory.ALLOCATOR);
                BigIntVector sequences = new BigIntVector(SEQUENCE, ArrowMemory.ALLOCATOR);
                LanceFile marker = new LanceFile(file, "2.1")) {
            int row = 0;
            for (Map.Entry<String, Long> run : progress.runs().entrySet()) {
                runs.setSafe(row, run.getKey().getBytes(UTF_8));
                sequences.setSafe(row++, run.getValue());
            }
            VectorSchemaRoot rows = VectorSchemaRoot.of(runs, sequences);
            rows.setRowCount(row);
            marker.write(rows);
            marker.addMetadata(
                    Map.of(
                            FORMAT_KEY, Integer.toString(FORMAT),
                            VERSION_KEY, Long.toString(version),
                            ENDED_JOB_KEY, Objects.requireNonNullElse(progress.endedJob(), "")));
        }
    }

    private static CommitMarker read(LanceFileReader file) throws IOException {
        Map<String, String> metadata = file.schema().getCustomMetadata();
        String format = metadata.getOrDefault(FORMAT_KEY, "1");
        if (!format.matches("[23]")) {
            throw new IOException(
                    "the commit marker has version "
                            + format
                            + ", but this release of Chunkwise reads versions 2 to "
                            + FORMAT);
        }
        Map<String, Long> runs = new LinkedHashMap<>();
        long last = 0;
        try (ArrowReader reader = file.readAll(null, null, BATCH_ROWS)) {
            VectorSchemaRoot rows = reader.getVectorSchemaRoot();
            while (reader.loadNextBatch()) {
                for (int row = 0; row < rows.getRowCount(); row++) {
                    last = ((BigIntVector) rows.getVector(SEQUENCE)).get(row);
                    runs.put(rows.getVector(RUN).getObject(row).toString(), last);
                }
            }
        }
        String endedJob = metadata.getOrDefault(ENDED_JOB_KEY, "");
        return new CommitMarker(
                new SinkProgress(last, runs, endedJob.isEmpty() ? null : endedJob),
                Long.parseLong(metadata.getOrDefault(VERSION_KEY, "0")));
    }
}
