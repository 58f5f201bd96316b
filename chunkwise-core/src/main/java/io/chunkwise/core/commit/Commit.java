package io.chunkwise.core.commit;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * Write results that are to appear in a table together.
 *
 * @param sink the sink's id, which stays the same through all restarts and restores
 * @param sequence the commit's number among the sink's commits, counted from 1
 * @param run names the stretch of a job between two restarts. If two runs go on from one savepoint,
 *     they give the same sequence numbers to different rows.
 * @param job names the sink in one job, through that job's restarts
 * @param checkpoint the id of the checkpoint whose completion makes this commit due
 * @param last whether the input has ended
 */
@Internal
public record Commit<R extends WriteResult>(
        String sink,
        long sequence,
        String run,
        String job,
        long checkpoint,
        Kind kind,
        boolean last,
        List<R> results) {

    /** How a commit may come to be made twice. Checkpoints hold these names. */
    public enum Kind {
        /** After a restart, the job restores the commit from a checkpoint. */
        CHECKPOINTED,
        /** The job takes no checkpoints, so a restart writes the same rows to new files. */
        STARTS_OVER,
        /**
         * The commit is from a checkpoint of release 0.1.0, whose commit numbers rise but have
         * gaps.
         */
        UNSEQUENCED
    }

    /** A commit of the kind {@link Kind#UNSEQUENCED}. */
    public static <R extends WriteResult> Commit<R> unsequenced(
            String sink, String run, long number, boolean last, List<R> results) {
        return new Commit<>(sink, number, run, run, 0, Kind.UNSEQUENCED, last, results);
    }

    /**
     * Whether a checkpoint or savepoint may hold the sink's id, so that the sink may be restored
     * and commit again.
     */
    public boolean isRestorable() {
        return kind != Kind.STARTS_OVER || !last || checkpoint > 1;
    }

    /**
     * Returns {@link #job} if no restart of that job can have anything more to commit, or else
     * null.
     */
    public @Nullable String endedJob() {
        return last || kind == Kind.UNSEQUENCED ? job : null;
    }
}
