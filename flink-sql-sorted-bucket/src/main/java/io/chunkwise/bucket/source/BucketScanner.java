package io.chunkwise.bucket.source;

import io.chunkwise.bucket.batch.KeyedBatches;
import io.chunkwise.bucket.rows.Workspace;
import io.chunkwise.bucket.scan.BucketScan;
import io.chunkwise.bucket.scan.ScanInputs;
import io.chunkwise.bucket.scan.ScanStep;
import io.chunkwise.bucket.scan.SplitContext;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.core.source.RecordBatch;
import io.chunkwise.core.source.SplitScanner;
import io.chunkwise.expression.eval.GeneratedFunctions;

import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.util.IOUtils;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * Reads each split as a single piece. Loading the piece does the slow work that precedes the first
 * row: merge passes, a sort, or skipping to a checkpoint's position. Its rows are computed as they
 * are emitted, so that they need not be copied between threads.
 */
final class BucketScanner<T> implements SplitScanner<T, BucketSplit> {

    private final BucketScan scan;
    private final SplitOutput<T> output;
    private final ByteBudget budget;
    private final int shares;
    private final ScanInputs inputs;
    private final SpillFolder spills;
    private final RuntimeContext runtime;
    private final LongAdder bytesRead = new LongAdder();

    BucketScanner(
            BucketScan scan,
            SplitOutput<T> output,
            ByteBudget budget,
            SourceReaderContext context) {
        this.scan = scan;
        this.output = output;
        this.budget = budget;
        this.shares = scan.steps().mapToInt(ScanStep::budgetShares).sum() + output.budgetShares();
        Supplier<SpillFolder> folders =
                () -> SpillFolder.of(context.getConfiguration(), context.getIndexOfSubtask());
        this.spills = folders.get();
        this.runtime =
                GeneratedFunctions.runtimeContext(
                        context.getUserCodeClassLoader().asClassLoader(), context.metricGroup());
        this.inputs = new ScanInputs(scan, new Workspace(budget, shares, spills, runtime), folders);
        context.metricGroup().gauge("spillFiles", spills::filesMade);
    }

    @Override
    public Piece.Sequence<RecordBatch<T, BucketSplit>> scan(BucketSplit split) throws IOException {
        if (split.scan() != scan.fingerprint()) {
            throw new IOException(
                    scan.reads().get(0).table().path()
                            + ": the checkpoint is of a scan with other filters or another order, so its position does not apply");
        }
        return new OnePiece(split);
    }

    @Override
    public long bytesRead() {
        return bytesRead.sum();
    }

    ScanInputs inputs() {
        return inputs;
    }

    @Override
    public void close() throws IOException {
        try (spills) {
            inputs.close();
        }
    }

    /**
     * A sequence of one piece. It ends only when that piece is used up, so that the next split
     * finds the budget free.
     */
    private final class OnePiece
            implements Piece.Sequence<RecordBatch<T, BucketSplit>>,
                    Piece<RecordBatch<T, BucketSplit>> {
        private final BucketSplit split;
        private final CountDownLatch usedUp = new CountDownLatch(1);
        private boolean handedOut;

        OnePiece(BucketSplit split) {
            this.split = split;
        }

        @Override
        public @Nullable Piece<RecordBatch<T, BucketSplit>> next() throws IOException {
            if (!handedOut) {
                handedOut = true;
                return this;
            }
            try {
                usedUp.await();
                return null;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("The scan was cancelled.");
            }
        }

        /**
         * The piece reserves nothing, because each step of the scan reserves from its own share of
         * the budget.
         */
        @Override
        public long peakBytes() {
            return 0;
        }

        @Override
        public RecordBatch<T, BucketSplit> load() throws IOException {
            Workspace workspace = new Workspace(budget, shares, spills, runtime);
            try {
                SplitContext input =
                        new SplitContext(
                                scan, split.id(), split.files(), inputs, workspace, bytesRead);
                List<KeyedBatches> roots = new ArrayList<>();
                for (ScanStep root : scan.roots()) {
                    roots.add(root.open(input));
                }
                SplitOutput.Records<T> records = output.open(roots, workspace);
                for (long skipped = 0; skipped < split.position(); skipped++) {
                    checkState(
                            records.advance(),
                            "The files of split %s have changed since the checkpoint.",
                            split.id());
                }
                workspace.<AutoCloseable>own(usedUp::countDown);
                return new OpenSplit(split, records, workspace);
            } catch (Exception e) {
                IOUtils.closeQuietly(workspace);
                throw e instanceof IOException failure
                        ? failure
                        : new IOException(e.getMessage(), e);
            }
        }
    }

    private final class OpenSplit implements RecordBatch<T, BucketSplit> {
        private final BucketSplit split;
        private final SplitOutput.Records<T> records;
        private final Workspace workspace;
        private long position;
        private boolean ended;

        OpenSplit(BucketSplit split, SplitOutput.Records<T> records, Workspace workspace) {
            this.split = split;
            this.records = records;
            this.workspace = workspace;
            this.position = split.position();
        }

        @Override
        public int emit(SourceOutput<T> target, int most) throws IOException {
            int emitted = 0;
            while (emitted < most && !ended) {
                if (records.advance()) {
                    emitted += records.emit(target);
                    position++;
                } else {
                    ended = true;
                    workspace.close();
                }
            }
            return emitted;
        }

        @Override
        public BucketSplit remainder() {
            return split.withPosition(position);
        }

        @Override
        public long heldBytes() {
            return 0;
        }

        @Override
        public void close() {
            IOUtils.closeQuietly(workspace);
        }
    }
}
