package io.chunkwise.index.sink;

import io.chunkwise.index.dataset.FileLayout;
import io.chunkwise.index.dataset.LanceFile;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.api.connector.sink2.Committer;

import org.lance.Dataset;
import org.lance.FragmentMetadata;
import org.lance.file.LanceFileReader;
import org.lance.operation.Append;
import org.lance.operation.Operation;
import org.lance.operation.Overwrite;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Makes each commit one Lance transaction, once. Commits arrive in the order of checkpoints. */
final class LanceCommitter implements Committer<LanceCommit> {

    private static final Logger LOG = LoggerFactory.getLogger(LanceCommitter.class);

    private final LanceTarget target;
    private final CommitLedger ledger;
    private final long lastReplayable;

    /**
     * @param lastReplayable the last checkpoint that an earlier attempt may have committed
     */
    LanceCommitter(LanceTarget target, long lastReplayable) {
        this.target = target;
        this.ledger = new CommitLedger(target.location());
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
        if (commit.files().isEmpty() && !target.overwrite()) {
            return true;
        }
        try (Snapshot latest = target.location().latest()) {
            if (commit.checkpoint() <= lastReplayable) {
                if (ledger.contains(commit, latest)) {
                    LOG.info(
                            "Checkpoint {} is already in {}.",
                            commit.checkpoint(),
                            target.location());
                    return false;
                }
                requireFiles(commit);
            }
            latest.commit(
                    operation(commit, latest), Map.of(CommitLedger.COMMIT_PROPERTY, commit.id()));
        }
        if (commit.checkpointed()) {
            ledger.mark(commit);
        }
        return true;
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
            return Append.builder().fragments(fragments).build();
        }
        return Overwrite.builder()
                .fragments(fragments)
                .schema(latest.call("read the schema of", Dataset::getSchema))
                .build();
    }
}
