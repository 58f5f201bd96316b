package io.chunkwise.core.commit;

import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.metrics.MetricGroup;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.Collection;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/**
 * Makes each commit once, and in sequence.
 *
 * <ol>
 *   <li>Flink hands over a commit when its checkpoint completes, and again after a restore.
 *   <li>The committer reads the sink's progress from the table, and skips a commit that is there.
 *   <li>It refuses a commit that does not have the next number, since rows would be lost or
 *       doubled.
 *   <li>It writes the commit together with the new progress.
 * </ol>
 *
 * <p>The committer has no state, and assumes only that Flink gives it a sink's commits in order. A
 * committer on a lost TaskManager may still be at work beside its replacement: each reads the
 * sink's progress, and commits in a way that fails if the table has changed since. The loser reads
 * again.
 */
final class SequencedCommitter<R extends WriteResult> implements Committer<Commit<R>> {

    private static final Logger LOG = LoggerFactory.getLogger(SequencedCommitter.class);
    private static final int ATTEMPTS = 100;
    private static final int BACKOFF_MILLIS = 10;

    private final CommittingSink<?, R> sink;
    private final CommitTarget<R> target;
    private final long restoredCheckpoint;
    private final boolean restarted;

    private volatile long lastSequence;
    private volatile long lastTime;
    private volatile long lastDuration;

    SequencedCommitter(
            CommittingSink<?, R> sink,
            MetricGroup metrics,
            OptionalLong restoredCheckpoint,
            int attemptNumber)
            throws IOException {
        this.sink = sink;
        this.target = sink.openTarget();
        this.restoredCheckpoint = restoredCheckpoint.orElse(-1);
        this.restarted = attemptNumber > 0;
        metrics.gauge("lastCommitSequence", () -> lastSequence);
        metrics.gauge("lastCommitTime", () -> lastTime);
        metrics.gauge("lastCommitDuration", () -> lastDuration);
    }

    @Override
    public void commit(Collection<CommitRequest<Commit<R>>> requests)
            throws IOException, InterruptedException {
        for (CommitRequest<Commit<R>> request : requests) {
            Commit<R> commit = request.getCommittable();
            long start = System.nanoTime();
            if (commitOnce(commit)) {
                report(commit, TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
            } else {
                LOG.info(
                        "Skipped a replay: table={}, sink={}, sequence={}",
                        sink.table,
                        commit.sink(),
                        commit.sequence());
                request.signalAlreadyCommitted();
            }
        }
    }

    @Override
    public void close() throws IOException {
        target.close();
    }

    /** Returns false if the table has the commit already. */
    private boolean commitOnce(Commit<R> commit) throws IOException, InterruptedException {
        boolean mayBeReplay =
                commit.checkpoint() <= restoredCheckpoint
                        || (restarted && commit.kind() == Commit.Kind.STARTS_OVER);
        for (int tried = 1; tried <= ATTEMPTS; tried++) {
            try (CommitTarget.Attempt attempt = target.begin(commit, mayBeReplay)) {
                SinkProgress progress = attempt.progress();
                if (progress.includes(commit)) {
                    attempt.skip();
                    return false;
                }
                if (commit.sequence() != progress.sequence() + 1
                        && commit.kind() != Commit.Kind.UNSEQUENCED
                        && !sink.allowStaleRestore) {
                    throw sink.outOfSequence(progress.sequence(), commit.sequence() - 1);
                }
                if (attempt.commit(progress.after(commit))) {
                    return true;
                }
            }
            // The random pause keeps two committers from colliding again and again.
            Thread.sleep(ThreadLocalRandom.current().nextInt(tried * BACKOFF_MILLIS));
        }
        throw new IOException(
                sink.table + ": other writers came first in " + ATTEMPTS + " tries to commit");
    }

    private void report(Commit<R> commit, long millis) {
        lastSequence = commit.sequence();
        lastTime = System.currentTimeMillis();
        lastDuration = millis;
        LOG.info(
                "Committed: table={}, sink={}, sequence={}, rows={}, files={}, duration={} ms",
                sink.table,
                commit.sink(),
                commit.sequence(),
                commit.results().stream().mapToLong(WriteResult::rows).sum(),
                commit.results().stream().mapToLong(WriteResult::fileCount).sum(),
                millis);
    }
}
