package io.chunkwise.index.sink;

import io.chunkwise.index.dataset.ArrowMemory;
import io.chunkwise.index.dataset.LanceFile;
import io.chunkwise.index.dataset.LanceLocation;

import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.lance.file.LanceFileReader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A small file beside the dataset that outlives compaction and cleanup. It holds the last committed
 * checkpoint of each recent run of one sink, so a job has one however often it restarts.
 */
final class CommitMarker {

    private static final int VERSION = 2;
    private static final String VERSION_KEY = "chunkwise.version";
    private static final String RUN = "run";
    private static final String CHECKPOINT = "checkpoint";

    /** An older savepoint is left to the dataset's history. */
    private static final int RUNS_KEPT = 100;

    private static final Logger LOG = LoggerFactory.getLogger(CommitMarker.class);

    private final LanceCommit commit;
    private final LanceLocation folder;
    private final LanceLocation running;

    /** Lance's cleanup takes it for an abandoned data file, and removes it after a week. */
    private final LanceLocation ended;

    /** Version 1 had a file for each run, with just its checkpoint. */
    private final LanceLocation firstVersion;

    CommitMarker(LanceLocation dataset, LanceCommit commit) {
        this.commit = commit;
        this.folder = dataset.resolve("_chunkwise/" + commit.sink());
        this.running = folder.resolve("commits.lance");
        this.ended = StagedFile.locate(dataset, "chunkwise-commits-" + commit.sink() + ".lance");
        this.firstVersion = dataset.resolve("_chunkwise/commits-v1/" + commit.run() + ".lance");
    }

    boolean holdsCommit() throws IOException {
        for (LanceLocation file : List.of(running, ended, firstVersion)) {
            if (read(file).getOrDefault(commit.run(), -1L) >= commit.checkpoint()) {
                return true;
            }
        }
        return false;
    }

    void addCommit() throws IOException {
        Map<String, Long> runs = commit.last() ? read(ended) : new LinkedHashMap<>();
        read(running).forEach((run, checkpoint) -> runs.merge(run, checkpoint, Math::max));
        runs.merge(commit.run(), commit.checkpoint(), Math::max);
        write(commit.last() ? ended : running, runs);
        if (commit.last()) {
            folder.discard();
        }
    }

    private static void write(LanceLocation file, Map<String, Long> runs) throws IOException {
        List<Map.Entry<String, Long>> kept =
                runs.entrySet().stream().skip(Math.max(0, runs.size() - RUNS_KEPT)).toList();
        try (VarCharVector names = new VarCharVector(RUN, ArrowMemory.ALLOCATOR);
                BigIntVector checkpoints = new BigIntVector(CHECKPOINT, ArrowMemory.ALLOCATOR);
                LanceFile marker = new LanceFile(file, "2.1")) {
            for (int row = 0; row < kept.size(); row++) {
                names.setSafe(row, kept.get(row).getKey().getBytes(UTF_8));
                checkpoints.setSafe(row, kept.get(row).getValue());
            }
            VectorSchemaRoot rows = VectorSchemaRoot.of(names, checkpoints);
            rows.setRowCount(kept.size());
            marker.write(rows);
            marker.addMetadata(Map.of(VERSION_KEY, Integer.toString(VERSION)));
        }
    }

    /** The last checkpoint of each run, the oldest run first. */
    private Map<String, Long> read(LanceLocation file) throws IOException {
        Map<String, Long> runs = new LinkedHashMap<>();
        String version;
        try {
            version = LanceFile.read(file, reader -> readInto(runs, reader));
        } catch (IOException e) {
            // Safe whatever the cause: the history decides, or fails.
            LOG.debug("There is no readable marker at {}.", file, e);
            return new LinkedHashMap<>();
        }
        if (!isKnown(version)) {
            throw new IOException(
                    String.format(
                            Locale.ROOT,
                            "The commit marker %s has version %s, but this release of Chunkwise reads versions up to %d.",
                            file,
                            version,
                            VERSION));
        }
        return runs;
    }

    /** Returns the file's version. */
    private String readInto(Map<String, Long> runs, LanceFileReader file) throws IOException {
        String version = file.schema().getCustomMetadata().getOrDefault(VERSION_KEY, "1");
        if (isKnown(version)) {
            try (ArrowReader reader = file.readAll(null, null, RUNS_KEPT)) {
                VectorSchemaRoot rows = reader.getVectorSchemaRoot();
                while (reader.loadNextBatch()) {
                    for (int row = 0; row < rows.getRowCount(); row++) {
                        runs.put(
                                version.equals("1")
                                        ? commit.run()
                                        : rows.getVector(RUN).getObject(row).toString(),
                                ((BigIntVector) rows.getVector(CHECKPOINT)).get(row));
                    }
                }
            }
        }
        return version;
    }

    private static boolean isKnown(String version) {
        return version.equals("1") || version.equals(Integer.toString(VERSION));
    }
}
