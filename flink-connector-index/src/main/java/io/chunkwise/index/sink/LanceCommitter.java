package io.chunkwise.index.sink;

import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.ExclusiveAppend;
import io.chunkwise.index.dataset.FileLayout;
import io.chunkwise.index.dataset.LanceFile;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.api.connector.sink2.Committer;

import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.FragmentMetadata;
import org.lance.file.LanceFileReader;
import org.lance.operation.Operation;
import org.lance.operation.Overwrite;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Makes each commit one Lance transaction, once. Commits arrive in the order of checkpoints.
 *
 * <p>A committer on a lost TaskManager may still be at work beside its replacement. So each looks
 * for the commit in the latest version, and commits in a way that fails if its twin has come in
 * between; then it looks again.
 */
final class LanceCommitter implements Committer<LanceCommit> {

    private static final Logger LOG = LoggerFactory.getLogger(LanceCommitter.class);

    private final LanceTarget target;

    private final long lastReplayable;

    /**
     * @param lastReplayable the last checkpoint that an earlier attempt may have committed
     */
    LanceCommitter(LanceTarget target, long lastReplayable) {
        this.target = target;

        this.lastReplayable = lastReplayable;
    }

    @Override
    public void commit(Collection<CommitRequest<LanceCommit>> requests) throws IOException {
        for (CommitRequest<LanceCommit> request : requests) {
            if (!commit(request.getCommittable())) {
                request.signalAlreadyCommitted();
            }
        }
    }

    /** Returns false if it was committed before. */
    boolean commit(LanceCommit commit) throws IOException {
        boolean empty = commit.files().isEmpty() && !target.overwrite();
        boolean done =
                empty
                        || Commits.publish(
                                target.location(),
                                Map.of(CommitLedger.COMMIT_PROPERTY, commit.id()),
                                latest -> against(latest, commit));
        // A replay too, since the first attempt may have died before its marker.
        if (commit.checkpointed()) {
            new CommitMarker(target.location(), commit).addCommit();
        }
        return done;
    }

    /** The operation, or null if the commit is in the dataset already. */
    @Nullable Operation against(Snapshot latest, LanceCommit commit) throws IOException {
        CommitLedger.Verdict verdict = CommitLedger.find(commit, latest);
        if (verdict == CommitLedger.Verdict.COMMITTED) {
            LOG.info("Checkpoint {} is already in {}.", commit.checkpoint(), target.location());
            return null;
        }
        if (commit.checkpoint() <= lastReplayable) {
            if (verdict == CommitLedger.Verdict.UNKNOWN) {
                throw new IOException(
                        String.format(
                                Locale.ROOT,
                                "Cannot tell whether checkpoint %d was committed to %s: versions after %d have been cleaned up. Committing it could repeat its rows, and skipping it could lose them.",
                                commit.checkpoint(),
                                target.location(),
                                commit.version()));
            }
            requireFiles(commit);
        }
        return operation(commit, latest);
    }

    @Override
    public void close() {}

    /** A cleanup removes staged files once they are a week old. */
    private void requireFiles(LanceCommit commit) throws IOException {
        for (StagedFile file : commit.files()) {
            LanceFile.read(
                    StagedFile.locate(target.location(), file.name()), LanceFileReader::numRows);
        }
    }

    private Operation operation(LanceCommit commit, Snapshot latest) throws IOException {
        Set<String> fields = new HashSet<>(FileLayout.of(latest, target.overwrite()).fields());
        List<FragmentMetadata> fragments = new ArrayList<>();
        for (StagedFile file : commit.files()) {
            if (!fields.containsAll(file.layout().fields())) {
                throw new IOException(
                        "Cannot commit to "
                                + target.location()
                                + ": its columns changed while rows were written.");
            }
            fragments.add(file.layout().fragment(file.name(), file.rows()));
        }
        if (!target.overwrite()) {
            return ExclusiveAppend.of(commit.id(), fragments);
        }
        return Overwrite.builder()
                .fragments(fragments)
                .schema(latest.call("read the schema of", Dataset::getSchema))
                .build();
    }
}
