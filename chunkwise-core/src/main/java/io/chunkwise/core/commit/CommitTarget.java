package io.chunkwise.core.commit;

import org.apache.flink.annotation.Internal;

import java.io.IOException;

/**
 * A table, as a sink commits to it. Any number of committers may use one table at once, and any of
 * them may pause or die between two operations on its storage.
 */
@Internal
public interface CommitTarget<R extends WriteResult> {

    /** Reads the progress that the table records for a sink, without changing the table. */
    SinkProgress progress(String sink) throws IOException;

    /**
     * Reads the table's latest state, after finishing any commit that was interrupted.
     *
     * @param mayBeReplay false if no earlier attempt of the job can have made this commit
     */
    Attempt begin(Commit<R> commit, boolean mayBeReplay) throws IOException, InterruptedException;

    /** Frees any resources that are kept from one commit to the next. */
    default void close() throws IOException {}

    /** One try at a commit, against one state of the table. */
    interface Attempt extends AutoCloseable {

        /** The progress of the commit's sink in this state of the table. */
        SinkProgress progress();

        /**
         * Checks the commit, and then records it and the sink's new progress in one step.
         *
         * @return false if another commit came first, so that this commit must be tried again
         * @throws IOException if the commit is refused. A refusal leaves the table unchanged.
         */
        boolean commit(SinkProgress next) throws IOException, InterruptedException;

        /** Tidies up after a commit that the table has already. */
        void skip() throws IOException, InterruptedException;

        @Override
        default void close() {}
    }
}
