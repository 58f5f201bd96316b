package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.layout.Bucketing;
import io.chunkwise.bucket.layout.ColumnsInFiles;
import io.chunkwise.bucket.layout.CommitLog;
import io.chunkwise.bucket.layout.Partitions;
import io.chunkwise.bucket.layout.TableFolder;
import io.chunkwise.core.commit.Commit;
import io.chunkwise.core.commit.FileCommitTarget;
import io.chunkwise.core.commit.FileTransaction;
import io.chunkwise.core.commit.Intent;
import io.chunkwise.core.commit.SinkProgress;

import org.apache.flink.runtime.execution.SuppressRestartsException;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Turns staged files into changes of a table's folder. */
final class TableCommits extends FileCommitTarget<StagedFiles, CommitLog.Changes> {

    private static final int RETENTION_STEPS = 8;

    private final BucketTable table;
    private final Duration retention;
    private final CommitLog log;

    /**
     * @param retention how long replaced files stay readable for queries that are running
     */
    TableCommits(BucketTable table, Duration retention, CommitLog log) {
        super(log);
        this.table = table;
        this.retention = retention;
        this.log = log;
    }

    @Override
    protected Stream<String> stagedEntries(StagedFiles staged) {
        return Stream.concat(
                        staged.files().stream(), staged.merges().stream().map(MergedFile::file))
                .map(file -> TableFolder.hiddenName(file.name()));
    }

    @Override
    protected CommitLog.Changes prepare(
            Commit<StagedFiles> commit, FileTransaction<CommitLog.Changes> transaction)
            throws IOException {
        List<BucketFile> added = new ArrayList<>(filesOf(commit));
        PlannedOverwrite overwrite =
                commit.results().stream()
                        .map(StagedFiles::overwrite)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null);
        List<BucketFile> replaced =
                new ArrayList<>(overwrite == null ? List.of() : replacedFiles(overwrite, added));
        recordBucketing(replaced, transaction);
        for (MergedFile merged : mergesThatApply(commit)) {
            added.add(merged.file());
            replaced.addAll(merged.replaces());
        }
        added.forEach(file -> transaction.move(TableFolder.stagedKey(file.name()), file.name()));
        // Each expiry time has a folder that readers search, so the times are rounded up to keep
        // the folders few.
        long step = Math.max(1, retention.toMillis() / RETENTION_STEPS);
        long keepUntil =
                (System.currentTimeMillis() + retention.toMillis() + step - 1) / step * step;
        for (BucketFile file : replaced) {
            transaction.move(file.name(), TableFolder.replacedKey(file.name(), keepUntil));
            if (!file.isOurs()) {
                transaction.remove(file.partition() + "." + file.baseName() + ".crc");
            }
        }
        return new CommitLog.Changes(added, replaced.stream().map(BucketFile::name).toList());
    }

    /**
     * A commit from a checkpoint of release 0.1.0 has no sequence number. Such a commit counts as
     * done if the log still has its intent, or if the table has all its files.
     */
    @Override
    protected SinkProgress progress(Commit<StagedFiles> commit, Intent<CommitLog.Changes> latest)
            throws IOException {
        if (commit.kind() != Commit.Kind.UNSEQUENCED) {
            return latest.progress(commit.sink());
        }
        for (Intent<?> intent = latest;
                intent != null && intent.number() > 0;
                intent = log.read(intent.number() - 1)) {
            if (intent.progress(commit.sink()).includes(commit)) {
                return intent.progress(commit.sink());
            }
        }
        List<BucketFile> files = filesOf(commit);
        return !files.isEmpty() && Set.copyOf(log.files()).containsAll(files)
                ? SinkProgress.NONE.after(commit)
                : SinkProgress.NONE;
    }

    /**
     * The merges whose sources are all still in the table. An overwrite or another merge may have
     * replaced some since the writer read them.
     */
    private List<MergedFile> mergesThatApply(Commit<StagedFiles> commit) throws IOException {
        List<MergedFile> merges =
                commit.results().stream().flatMap(staged -> staged.merges().stream()).toList();
        Set<BucketFile> present = new HashSet<>();
        for (String partition :
                merges.stream().map(merged -> merged.file().partition()).distinct().toList()) {
            present.addAll(new TableFolder(table.path()).filesOf(partition));
        }
        List<MergedFile> applying = new ArrayList<>();
        for (MergedFile merged : merges) {
            if (present.containsAll(merged.replaces())) {
                merged.replaces().forEach(present::remove);
                applying.add(merged);
            }
        }
        return applying;
    }

    private List<BucketFile> replacedFiles(PlannedOverwrite overwrite, List<BucketFile> added)
            throws IOException {
        Set<String> partitions = new TreeSet<>(overwrite.alwaysReplaced());
        added.forEach(file -> partitions.add(file.partition()));
        Map<String, List<BucketFile>> existing = new Partitions(table).group(log.files());
        List<BucketFile> replaced = new ArrayList<>();
        for (String partition : partitions) {
            List<BucketFile> files = existing.getOrDefault(partition, List.of());
            if (!PlannedOverwrite.fingerprint(files)
                    .equals(
                            overwrite
                                    .fingerprints()
                                    .getOrDefault(
                                            partition, PlannedOverwrite.fingerprint(List.of())))) {
                throw new SuppressRestartsException(
                        new IOException(
                                table.path()
                                        + "/"
                                        + partition
                                        + ": another commit landed here since the overwrite was planned. Nothing was changed; run it again."));
            }
            replaced.addAll(files);
        }
        ColumnsInFiles.requireAllDeclared(table, replaced);
        return replaced;
    }

    private void recordBucketing(List<BucketFile> replaced, FileTransaction<?> transaction)
            throws IOException {
        Bucketing recorded = Bucketing.read(new TableFolder(table.path()));
        if (recorded != null && recorded.hasOrderOf(table)) {
            recorded.check(table, /* writing= */ true, /* orderBinds= */ true);
            return;
        }
        if (recorded != null) {
            List<BucketFile> files = log.files();
            recorded.check(
                    table,
                    /* writing= */ true,
                    replaced.size() < files.size() && files.stream().allMatch(BucketFile::isOurs));
        }
        transaction.putDocument(Bucketing.FILE, Bucketing.toJson(table));
    }

    private static List<BucketFile> filesOf(Commit<StagedFiles> commit) {
        return commit.results().stream().flatMap(staged -> staged.files().stream()).toList();
    }
}
