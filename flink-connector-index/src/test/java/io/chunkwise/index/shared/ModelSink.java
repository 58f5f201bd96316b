package io.chunkwise.index.shared;

import io.chunkwise.testing.DrivenJob;

import org.apache.flink.util.IOUtils;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

/** A streaming job that writes to the shared table. After it has been refused, a new one starts. */
final class ModelSink implements AutoCloseable {

    private final SharedTable table;

    private @Nullable DrivenJob job;
    private DrivenJob.@Nullable Run run;
    private DrivenJob.@Nullable SavedState checkpoint;
    private int schemaResetsAtStart;

    ModelSink(SharedTable table) {
        this.table = table;
    }

    /** The other writer moves between the checkpoint and its commit. */
    void commit(Runnable meanwhile) throws Exception {
        List<Doc> docs = table.model.newRows();
        try {
            if (run == null) {
                schemaResetsAtStart = table.model.schemaResets();
                job = new DrivenJob(table.newSink(), DrivenJob.Mode.CHECKPOINTED);
                run = job.start(2, null);
            }
            checkpoint = run.write(docs.stream().map(Doc::toRow).toList()).save();
            meanwhile.run();
            run.complete(checkpoint);
            table.model.append(docs);
            awaitCompaction(run);
        } catch (IOException e) {
            expectRefusal(e);
        }
    }

    /** The other writer moves while the job is down. The last commit is then replayed. */
    void restart(Runnable meanwhile) throws Exception {
        if (run == null) {
            return;
        }
        run.close();
        meanwhile.run();
        try {
            run = job.start(2, checkpoint);
            awaitCompaction(run);
            schemaResetsAtStart = table.model.schemaResets();
        } catch (IOException e) {
            expectRefusal(e);
        }
    }

    /** A seed would not decide a test in which this thread raced the next step. */
    static void awaitCompaction(DrivenJob.Run run) throws InterruptedException {
        while (run.gauge("compacting") > 0) {
            Thread.sleep(1);
        }
    }

    @Override
    public void close() throws IOException {
        IOUtils.closeQuietly(run);
        run = null;
    }

    private void expectRefusal(IOException refusal) throws IOException {
        table.expectRefusal(refusal, schemaResetsAtStart);
        close();
    }
}
