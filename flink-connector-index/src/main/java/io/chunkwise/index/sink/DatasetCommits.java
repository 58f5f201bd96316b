package io.chunkwise.index.sink;

import io.chunkwise.core.commit.Commit;
import io.chunkwise.core.commit.CommitTarget;
import io.chunkwise.core.commit.SinkProgress;
import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.ExclusiveAppend;
import io.chunkwise.index.dataset.FileLayout;
import io.chunkwise.index.dataset.LanceFile;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.row.SchemaCheck;

import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.FragmentMetadata;
import org.lance.file.LanceFileReader;
import org.lance.operation.Operation;
import org.lance.operation.Overwrite;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Makes each commit one Lance transaction, which conflicts with any other transaction of the same
 * sink, and then writes the sink's {@link CommitMarker}.
 */
final class DatasetCommits implements CommitTarget<StagedFile> {

    /** Runs before each change to the storage. Tests crash and pause here. */
    @FunctionalInterface
    interface Observer extends Serializable {
        void before(String change) throws IOException;
    }

    private final LanceTarget target;
    private final long plannedVersion;
    private final Observer observer;
    private final Replacements replacements;

    /**
     * @param plannedVersion the dataset's version when the job was planned, or 0 if there was none
     */
    DatasetCommits(LanceTarget target, long plannedVersion, Observer observer) {
        this.target = target;
        this.plannedVersion = plannedVersion;
        this.observer = observer;
        this.replacements = new Replacements(target);
    }

    @Override
    public void close() throws IOException {
        replacements.close();
    }

    @Override
    public SinkProgress progress(String sink) throws IOException {
        try (Snapshot latest = target.location().find()) {
            return latest == null
                    ? SinkProgress.NONE
                    : CommitHistory.of(latest, sink, latest.version()).progress();
        }
    }

    @Override
    public Attempt begin(Commit<StagedFile> commit, boolean mayBeReplay) throws IOException {
        Snapshot latest = target.location().latest();
        try {
            long staged =
                    commit.results().stream()
                            .mapToLong(StagedFile::version)
                            .max()
                            .orElse(latest.version());
            long beforeJob = Math.min(plannedVersion, staged);
            CommitHistory history =
                    commit.kind() == Commit.Kind.UNSEQUENCED
                            ? CommitHistory.ofUnsequenced(latest, commit, staged)
                            : CommitHistory.of(latest, commit.sink(), beforeJob);
            if (mayBeReplay) {
                history.requireCertain(
                        commit, commit.kind() == Commit.Kind.STARTS_OVER ? beforeJob : staged);
            }
            return new TransactionAttempt(commit, latest, history.progress());
        } catch (IOException | RuntimeException e) {
            latest.close();
            throw e;
        }
    }

    /**
     * Checks a commit against a version, and returns the operation that applies the commit, or null
     * if it changes nothing.
     */
    private @Nullable Operation operation(Commit<StagedFile> commit, Snapshot latest)
            throws IOException {
        List<String> columns = latest.schema().getFields().stream().map(Field::getName).toList();
        Set<String> fields =
                new HashSet<>(FileLayout.of(latest, columns, target.overwrite()).fields());
        List<FragmentMetadata> fragments = new ArrayList<>();
        for (StagedFile file : commit.results()) {
            if (file.content() != StagedFile.Content.ROWS) {
                if (!target.changes().affectExistingRows()) {
                    throw new IOException(
                            "Cannot commit to "
                                    + target.location()
                                    + ": the job's state has deletes, but its table has no primary key any more.");
                }
                continue;
            }
            if (!fields.containsAll(file.layout().fields())) {
                throw new IOException(
                        "Cannot commit to "
                                + target.location()
                                + ": its columns changed while rows were written.");
            }
            // This also fails if a cleanup has removed the file, which Lance would not notice.
            SchemaCheck.forCommitting(
                    latest,
                    LanceFile.read(
                            StagedFile.locate(target.location(), file.name()),
                            LanceFileReader::schema));
            fragments.add(file.layout().fragment(file.name(), file.rows()));
        }
        if (!target.overwrite()
                && target.changes().affectExistingRows()
                && !commit.results().isEmpty()) {
            if (target.changes().statement() == Changes.Statement.UPDATE) {
                target.checkReplacing(latest);
            }
            observer.before("deletions");
            return replacements.update(commit, latest, fragments);
        }
        if (!target.overwrite()) {
            return fragments.isEmpty() ? null : ExclusiveAppend.of(commit.sink(), fragments);
        }
        target.checkOverwrite(latest);
        return Overwrite.builder()
                .fragments(fragments)
                .schema(latest.call("read the schema of", Dataset::getSchema))
                .build();
    }

    private final class TransactionAttempt implements Attempt {

        private final Commit<StagedFile> commit;
        private final Snapshot latest;
        private final SinkProgress progress;

        TransactionAttempt(Commit<StagedFile> commit, Snapshot latest, SinkProgress progress) {
            this.commit = commit;
            this.latest = latest;
            this.progress = progress;
        }

        @Override
        public SinkProgress progress() {
            return progress;
        }

        @Override
        public boolean commit(SinkProgress next) throws IOException {
            Operation operation = operation(commit, latest);
            if (operation != null) {
                long seen = latest.version();
                if (replacesByKey()) {
                    seen = latest.call("read", Dataset::latestVersion);
                    if (!replacements.mergedBetween(latest.version(), seen + 1).isEmpty()) {
                        return false;
                    }
                }
                observer.before("transaction");
                long made;
                try {
                    made = latest.commit(operation, CommitHistory.properties(commit));
                } catch (IOException e) {
                    if (Commits.isConflict(e)) {
                        return false;
                    }
                    throw e;
                }
                Set<String> merged = replacements.mergedBetween(seen, made);
                if (!merged.isEmpty()) {
                    replacements.removeDuplicates(commit, merged);
                }
            }
            writeMarker(next);
            discardRemovals();
            return true;
        }

        /**
         * Writes the marker all the same, because the committer that made the commit may have died
         * before writing it.
         */
        @Override
        public void skip() throws IOException {
            writeMarker(progress);
            discardRemovals();
        }

        @Override
        public void close() {
            latest.close();
        }

        private boolean replacesByKey() {
            return target.changes().areByKey() && !target.overwrite();
        }

        private void discardRemovals() {
            for (StagedFile file : commit.results()) {
                if (file.content() != StagedFile.Content.ROWS) {
                    RemovalFile.discard(target.location(), file);
                }
            }
        }

        /**
         * Writes the marker, unless the job ends before any checkpoint or savepoint. Such a job
         * cannot be restored, and so needs no marker.
         */
        private void writeMarker(SinkProgress marked) throws IOException {
            if (commit.kind() != Commit.Kind.STARTS_OVER
                    || !commit.last()
                    || commit.checkpoint() > 1) {
                observer.before("marker");
                new CommitMarker(marked, latest.version())
                        .write(CommitMarker.locate(target.location(), commit.sink()));
            }
        }
    }
}
