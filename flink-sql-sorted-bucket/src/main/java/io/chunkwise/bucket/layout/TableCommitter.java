package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.BucketTable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.execution.SuppressRestartsException;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Commits staged files exactly once.
 *
 * <p>Jobs may commit side by side where a file can be created only once, as on a local disk and on
 * HDFS. An object store cannot promise that, so there one job writes to a table at a time.
 */
@Internal
public final class TableCommitter {

    /** A job that stalls for fewer commits than this cannot take a forgotten entry's number. */
    private static final int ENTRIES_KEPT = 100;

    private final BucketTable table;
    private final Duration retention;
    private final TableFolder folder;
    private final CommitLog log;

    /** The log's entries as far as they were read, without their added files. */
    private final NavigableMap<Long, LogEntry> known = new TreeMap<>();

    /**
     * @param retention how long replaced files stay readable for queries that are running
     */
    public TableCommitter(BucketTable table, Duration retention) {
        this.table = table;
        this.retention = retention;
        this.folder = new TableFolder(table.path());
        this.log = new CommitLog(folder);
    }

    public void commit(Commit commit) throws IOException {
        Bucketing.write(table, folder);
        if (commit.files().isEmpty() && commit.replaces().isEmpty()) {
            return;
        }
        while (true) {
            CommitLog.Span span = catchUp();
            StagedFiles staged = StagedFiles.list(folder);
            if (isCommitted(commit, staged.lacking(commit), span)) {
                // A task that ran again has staged the same rows under new names.
                discard(commit);
                break;
            }
            LogEntry entry =
                    new LogEntry(
                            commit.id(),
                            System.currentTimeMillis() + retention.toMillis(),
                            commit.files(),
                            replacedFiles(commit),
                            staged.abandonedBefore(commit));
            if (log.append(span.last() + 1, entry)) {
                log.finish(span.last() + 1, entry);
                remember(span.last() + 1, entry);
                break;
            }
        }
        expire();
    }

    private CommitLog.Span catchUp() throws IOException {
        CommitLog.Span span = log.span();
        if (!span.done()) {
            log.finish(span.last(), log.read(span.last()));
        }
        known.headMap(span.first()).clear();
        for (long number = span.last();
                number >= span.first() && !known.containsKey(number);
                number--) {
            try {
                remember(number, log.read(number));
            } catch (FileNotFoundException forgottenMeanwhile) {
                break;
            }
        }
        return span;
    }

    private void remember(long number, LogEntry entry) {
        known.put(number, entry.keeping(entry.removed()));
    }

    private boolean isCommitted(Commit commit, List<DataFile> gone, CommitLog.Span span)
            throws IOException {
        if (known.values().stream().anyMatch(entry -> entry.id().equals(commit.id()))) {
            return true;
        }
        if (gone.isEmpty()) {
            return false;
        }
        Path first = folder.staged(gone.get(0).name());
        if (log.wasSwept(gone.get(0))) {
            throw new FileNotFoundException(
                    first
                            + ": the file waited over a week for its commit, so another job deleted it");
        }
        // Otherwise only a commit moves staged files, and the log may have forgotten this one.
        if (span.first() > 1 && gone.size() == commit.files().size()) {
            return true;
        }
        throw new FileNotFoundException(first + ": the file was deleted before its commit");
    }

    private List<String> replacedFiles(Commit commit) throws IOException {
        if (commit.replaces().isEmpty()) {
            return List.of();
        }
        Map<String, List<DataFile>> partitions = new Partitions(table).group(log.files());
        List<String> replaced = new ArrayList<>();
        for (Map.Entry<String, String> planned : commit.replaces().entrySet()) {
            List<DataFile> files = partitions.getOrDefault(planned.getKey(), List.of());
            if (!Commit.fingerprint(files).equals(planned.getValue())) {
                discard(commit);
                throw new SuppressRestartsException(
                        new IOException(
                                table.path()
                                        + "/"
                                        + planned.getKey()
                                        + ": another commit landed here since the overwrite was planned. Nothing was changed; run it again."));
            }
            files.forEach(file -> replaced.add(file.name()));
        }
        return replaced;
    }

    private void discard(Commit commit) throws IOException {
        for (DataFile file : commit.files()) {
            folder.delete(folder.staged(file.name()));
        }
    }

    private void expire() throws IOException {
        long now = System.currentTimeMillis();
        for (Map.Entry<Long, LogEntry> numbered : known.entrySet()) {
            LogEntry entry = numbered.getValue();
            if (entry.keepUntil() <= now) {
                for (String name : entry.removed()) {
                    folder.delete(folder.replaced(name));
                }
                numbered.setValue(entry.keeping(List.of()));
            }
        }
        while (known.size() > ENTRIES_KEPT && known.firstEntry().getValue().keepUntil() <= now) {
            log.forget(known.pollFirstEntry().getKey());
        }
    }
}
