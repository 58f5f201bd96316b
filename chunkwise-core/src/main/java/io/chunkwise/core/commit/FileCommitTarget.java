package io.chunkwise.core.commit;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.execution.SuppressRestartsException;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table that is a folder of files. Each commit is a {@link FileTransaction}, whose intent holds
 * the progress of all sinks. A format says only which files a commit moves.
 *
 * @param <D> the format's part of an intent
 */
@Internal
public abstract class FileCommitTarget<R extends WriteResult, D> implements CommitTarget<R> {

    private static final Duration BETWEEN_SWEEPS = Duration.ofHours(1);

    private final IntentLog<D> log;
    private long nextSweep;

    protected FileCommitTarget(IntentLog<D> log) {
        this.log = log;
    }

    /**
     * Adds a commit's changes to a transaction, and returns the format's part of the intent.
     *
     * @throws IOException to refuse the commit
     */
    protected abstract D prepare(Commit<R> commit, FileTransaction<D> transaction)
            throws IOException, InterruptedException;

    /** The files or folders directly in the staging area that hold a result. */
    protected abstract Stream<String> stagedEntries(R result);

    /** The progress of a commit's sink, given the newest intent. */
    protected SinkProgress progress(Commit<R> commit, Intent<D> latest) throws IOException {
        return latest.progress(commit.sink());
    }

    /** Runs when a commit turns out to be a replay. */
    protected void afterReplay(Commit<R> commit, Intent<D> latest) throws IOException {}

    @Override
    public final SinkProgress progress(String sink) throws IOException {
        return log.latest().progress(sink);
    }

    @Override
    public final Attempt begin(Commit<R> commit, boolean mayBeReplay)
            throws IOException, InterruptedException {
        FileTransaction<D> transaction = FileTransaction.begin(log, commit.sink());
        SinkProgress progress = progress(commit, transaction.previous());
        Set<String> ownEntries =
                commit.results().stream().flatMap(this::stagedEntries).collect(Collectors.toSet());
        return new Attempt() {
            @Override
            public SinkProgress progress() {
                return progress;
            }

            @Override
            public boolean commit(SinkProgress next) throws IOException, InterruptedException {
                try {
                    return transaction.commit(
                            commit.results().isEmpty() && !commit.isRestorable() ? null : next,
                            () -> {
                                transaction.deleteStaged(ownEntries::contains);
                                transaction.deleteStaged(
                                        findAbandonedEntries(ownEntries)::contains);
                                return prepare(commit, transaction);
                            });
                } catch (SuppressRestartsException refusedForGood) {
                    discard();
                    throw refusedForGood;
                }
            }

            /** A job that started over has staged the same rows under new names. */
            @Override
            public void skip() throws IOException, InterruptedException {
                discard();
                afterReplay(commit, transaction.previous());
            }

            private void discard() throws IOException, InterruptedException {
                log.store().forEach(ownEntries, entry -> log.store().delete(log.staged(entry)));
            }
        };
    }

    /**
     * Finds the staged entries that are a week older than all of the commit's own entries. Only age
     * tells a failed job's files from those of a job that will be restored. The age is not measured
     * from the present, because a job that is restored late would then delete the files of its own
     * next commit.
     */
    private Set<String> findAbandonedEntries(Set<String> ownEntries) throws IOException {
        if (ownEntries.isEmpty() || System.currentTimeMillis() < nextSweep) {
            return Set.of();
        }
        nextSweep = System.currentTimeMillis() + BETWEEN_SWEEPS.toMillis();
        Map<String, Long> lastWriteTimes = new HashMap<>();
        for (StoreFiles.FolderEntry entry : log.store().list(log.stagingArea())) {
            (entry.isFolder() ? log.store().list(log.staged(entry.name())) : List.of(entry))
                    .forEach(
                            file -> lastWriteTimes.merge(entry.name(), file.modified(), Math::max));
        }
        long limit =
                ownEntries.stream()
                                .mapToLong(entry -> lastWriteTimes.getOrDefault(entry, 0L))
                                .min()
                                .orElseThrow()
                        - IntentSteps.ABANDONED_AFTER.toMillis();
        // A file that has gone since it was listed has no time.
        lastWriteTimes.values().removeIf(time -> time == 0 || time >= limit);
        return lastWriteTimes.keySet();
    }
}
