package io.chunkwise.index.maintenance;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.core.source.RecordBatch;
import io.chunkwise.core.source.SplitScanner;
import io.chunkwise.index.btree.SegmentWriter;

import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/** Runs each split as one piece, and tells the enumerator when it is done. */
final class TaskScanner implements SplitScanner<String, MaintenanceTask> {

    private final SourceReaderContext context;
    private final TaskRunner runner;

    TaskScanner(SourceReaderContext context, MaintenanceScope scope, ByteBudget budget) {
        LongAdder reads = new LongAdder();
        context.metricGroup().gauge("indexReads", reads::sum);
        SpillFolder spills =
                SpillFolder.of(context.getConfiguration(), context.getIndexOfSubtask());
        this.context = context;
        this.runner =
                new TaskRunner(
                        scope.location(),
                        budget,
                        spills,
                        SegmentWriter.PAGE_ROWS,
                        new StepLog(context.metricGroup()),
                        reads::increment);
    }

    @Override
    public Piece.Sequence<RecordBatch<String, MaintenanceTask>> scan(MaintenanceTask task) {
        Deque<Run> once = new ArrayDeque<>(List.of(new Run(task)));
        return once::poll;
    }

    /** Lance does not report how many bytes it has read. */
    @Override
    public long bytesRead() {
        return 0;
    }

    @Override
    public void close() throws IOException {
        runner.close();
    }

    private final class Run
            implements Piece<RecordBatch<String, MaintenanceTask>>,
                    RecordBatch<String, MaintenanceTask> {
        private final MaintenanceTask task;
        private @Nullable String report;
        private boolean reported;

        Run(MaintenanceTask task) {
            this.task = task;
        }

        /** Nothing is reserved ahead, because the task debits the budget itself as it runs. */
        @Override
        public long peakBytes() {
            return 0;
        }

        @Override
        public RecordBatch<String, MaintenanceTask> load() throws IOException {
            try {
                report = runner.run(task);
                return this;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("Interrupted while maintaining an index.");
            }
        }

        @Override
        public int emit(SourceOutput<String> output, int most) {
            if (reported) {
                return 0;
            }
            reported = true;
            context.sendSourceEventToCoordinator(new TaskSupply.Finished(task.splitId()));
            if (report == null) {
                return 0;
            }
            output.collect(report);
            return 1;
        }

        /** The whole task, since running a finished task again does nothing. */
        @Override
        public MaintenanceTask remainder() {
            return task;
        }

        @Override
        public long heldBytes() {
            return 0;
        }

        @Override
        public void close() {}
    }
}
