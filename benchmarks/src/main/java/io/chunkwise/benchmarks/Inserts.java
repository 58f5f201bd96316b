package io.chunkwise.benchmarks;

import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableEnvironment;

/** Runs an INSERT to be timed. {@link TableResult#await} would notice its end up to 2 s late. */
final class Inserts {

    private static final long POLL_MILLIS = 50;

    private Inserts() {}

    static JobStatus run(TableEnvironment tables, String statement) throws Exception {
        JobClient job = tables.executeSql(statement).getJobClient().orElseThrow();
        while (!job.getJobStatus().get().isGloballyTerminalState()) {
            Thread.sleep(POLL_MILLIS);
        }
        // Throws if the job has failed.
        job.getJobExecutionResult().get();
        return JobStatus.FINISHED;
    }
}
