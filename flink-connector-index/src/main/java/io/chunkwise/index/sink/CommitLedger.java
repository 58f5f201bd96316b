package io.chunkwise.index.sink;

import io.chunkwise.index.dataset.ArrowMemory;
import io.chunkwise.index.dataset.LanceFile;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.lance.Dataset;
import org.lance.Transaction;
import org.lance.Version;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Tells whether a commit has happened before. Lance would apply it twice.
 *
 * <p>The evidence is, in order: its files in the latest version; the marker of its run, which is
 * written just after the commit and outlives compaction and cleanup; and the transactions since it
 * was staged.
 */
final class CommitLedger {

    static final String COMMIT_PROPERTY = "chunkwise.commit";

    /** A later layout must take another name, so that this release never misreads it. */
    private static final String MARKER_FOLDER = "_chunkwise/commits-v1/";

    private static final Logger LOG = LoggerFactory.getLogger(CommitLedger.class);

    private final LanceLocation location;

    CommitLedger(LanceLocation location) {
        this.location = location;
    }

    /**
     * @throws IOException if the evidence is gone
     */
    boolean contains(LanceCommit commit, Snapshot latest) throws IOException {
        boolean hasItsFile =
                latest.fragments().values().stream()
                        .flatMap(fragment -> fragment.getFiles().stream())
                        .anyMatch(file -> file.getPath().equals(commit.id()));
        return hasItsFile
                || lastMarked(commit.run()) >= commit.checkpoint()
                || isInHistory(commit, latest);
    }

    void mark(LanceCommit commit) throws IOException {
        try (BigIntVector checkpoint = new BigIntVector("checkpoint", ArrowMemory.ALLOCATOR);
                LanceFile marker = new LanceFile(markerOf(commit.run()), "2.1")) {
            checkpoint.setSafe(0, commit.checkpoint());
            checkpoint.setValueCount(1);
            marker.write(VectorSchemaRoot.of(checkpoint));
        }
    }

    private LanceLocation markerOf(String run) {
        return location.resolve(MARKER_FOLDER + run + ".lance");
    }

    private long lastMarked(String run) {
        try {
            return LanceFile.read(
                    markerOf(run),
                    file -> {
                        try (ArrowReader rows = file.readAll(null, null, 1)) {
                            return rows.loadNextBatch()
                                    ? ((BigIntVector) rows.getVectorSchemaRoot().getVector(0))
                                            .get(0)
                                    : -1;
                        }
                    });
        } catch (IOException e) {
            // Safe whatever the cause: the history decides, or fails.
            LOG.debug("The run {} has no readable marker.", run, e);
            return -1;
        }
    }

    private boolean isInHistory(LanceCommit commit, Snapshot latest) throws IOException {
        List<Long> since =
                latest.call("list the versions of", Dataset::listVersions).stream()
                        .map(Version::getId)
                        .filter(
                                version ->
                                        version > commit.version() && version <= latest.version())
                        .toList();
        for (long version : since) {
            try (Snapshot snapshot = location.at(version);
                    Transaction transaction = snapshot.transactionUnlessCompaction()) {
                if (transaction != null
                        && commit.id()
                                .equals(
                                        transaction
                                                .transactionProperties()
                                                .orElse(Map.of())
                                                .get(COMMIT_PROPERTY))) {
                    return true;
                }
            }
        }
        if (since.size() != latest.version() - commit.version()) {
            throw new IOException(
                    String.format(
                            Locale.ROOT,
                            "Cannot tell whether checkpoint %d was committed to %s: versions after %d have been cleaned up. Committing it could repeat its rows, and skipping it could lose them.",
                            commit.checkpoint(),
                            location,
                            commit.version()));
        }
        return false;
    }
}
