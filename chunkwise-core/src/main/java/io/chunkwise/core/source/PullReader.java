package io.chunkwise.core.source;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.prefetch.OrderedPrefetch;
import io.chunkwise.core.prefetch.Piece;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Counter;
import org.apache.flink.util.ExceptionUtils;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Emits its splits one after another from an {@link OrderedPrefetch}, and asks for the next when
 * the prefetch has started every piece of the splits that it has. All methods run on the task
 * thread.
 */
@Internal
public final class PullReader<T, S extends SourceSplit> implements SourceReader<T, S> {

    public static final long NO_LIMIT = Long.MAX_VALUE;

    /** A poll for each record would cost more than the record does. */
    private static final int RECORDS_PER_POLL = 4096;

    private final SourceReaderContext context;
    private final SplitScanner<T, S> scanner;
    private final ByteBudget budget;
    private final OrderedPrefetch<RecordBatch<T, S>> prefetch;
    private final int mostSplits;
    private final Counter recordsIn;
    private final Counter bytesIn;

    /** Unfinished splits. The first is being emitted, and is replaced by its remainder. */
    private final Deque<S> splits = new ArrayDeque<>();

    private @Nullable RecordBatch<T, S> batch;
    private @Nullable CheckpointPassed checkpointToReport;
    private long recordsLeft;
    private long bytesReported;

    /** Incomplete while the reader waits for the enumerator to answer a split request. */
    private CompletableFuture<Void> reply = CompletableFuture.completedFuture(null);

    private boolean splitRequested;
    private boolean noMoreSplits;

    /**
     * @param concurrency how many pieces may load at once
     * @param limit the reader ends after this many records
     */
    public PullReader(
            SourceReaderContext context,
            SplitScanner<T, S> scanner,
            ByteBudget budget,
            int concurrency,
            long limit) {
        this.context = context;
        this.scanner = scanner;
        this.budget = budget;
        this.recordsLeft = limit;
        // One-piece splits must fill the prefetch, yet a stalled reader must not hoard them.
        this.mostSplits = concurrency + 1;
        this.recordsIn = context.metricGroup().getIOMetricGroup().getNumRecordsInCounter();
        this.bytesIn = context.metricGroup().getIOMetricGroup().getNumBytesInCounter();
        budget.registerMetrics(context.metricGroup());
        this.prefetch =
                new OrderedPrefetch<>("reader " + context.getIndexOfSubtask(), concurrency, budget);
    }

    @Override
    public void start() {
        requestIfLow();
    }

    @Override
    public InputStatus pollNext(ReaderOutput<T> output) throws IOException {
        if (checkpointToReport != null) {
            context.sendSourceEventToCoordinator(checkpointToReport);
            checkpointToReport = null;
        }
        if (!reply.isDone()) {
            // If the task failed now, Flink could report the lost reply instead of the cause.
            return InputStatus.NOTHING_AVAILABLE;
        }
        if (batch != null && recordsLeft > 0) {
            int emitted = batch.emit(output, (int) Math.min(RECORDS_PER_POLL, recordsLeft));
            budget.noteProgress();
            if (emitted > 0) {
                recordsIn.inc(emitted);
                recordsLeft -= emitted;
                requestIfLow();
                return InputStatus.MORE_AVAILABLE;
            }
        }
        if (recordsLeft == 0) {
            if (!splitRequested) {
                scanner.confirmReads();
                return InputStatus.END_OF_INPUT;
            }
            // A split sent to a finished task would count as a lost event and fail the job.
            reply = new CompletableFuture<>();
            return InputStatus.NOTHING_AVAILABLE;
        }
        return nextBatch(output);
    }

    private InputStatus nextBatch(ReaderOutput<T> output) throws IOException {
        recordPosition();
        batch = null;
        RecordBatch<T, S> next = poll();
        if (next instanceof EndOfSplit<T, S> end) {
            splits.remove();
            if (splits.isEmpty()) {
                scanner.confirmReads();
            }
            // Flink keeps an output and metrics for each split until it is told to let go.
            output.createOutputForSplit(end.splitId);
            output.releaseOutputForSplit(end.splitId);
        } else {
            batch = next;
        }
        long bytesRead = scanner.bytesRead();
        bytesIn.inc(bytesRead - bytesReported);
        bytesReported = bytesRead;
        requestIfLow();
        if (splits.isEmpty() && noMoreSplits) {
            return InputStatus.END_OF_INPUT;
        }
        return next == null ? InputStatus.NOTHING_AVAILABLE : InputStatus.MORE_AVAILABLE;
    }

    private @Nullable RecordBatch<T, S> poll() throws IOException {
        try {
            return prefetch.poll();
        } catch (IOException e) {
            // Data that was replaced looks damaged, and the change is the error to report.
            try {
                scanner.confirmReads();
            } catch (IOException changed) {
                throw ExceptionUtils.firstOrSuppressed(e, changed);
            }
            throw e;
        }
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return reply.isDone() ? prefetch.changed() : reply;
    }

    @Override
    public void addSplits(List<S> assigned) {
        splitRequested = false;
        for (S split : assigned) {
            splits.add(split);
            prefetch.add(new SplitPieces(split));
        }
        wake();
    }

    @Override
    public void notifyNoMoreSplits() {
        splitRequested = false;
        noMoreSplits = true;
        wake();
    }

    @Override
    public void handleSourceEvents(SourceEvent event) {
        if (event instanceof NoSplitYet) {
            wake();
        } else {
            prefetch.changed().complete(null);
        }
    }

    @Override
    public List<S> snapshotState(long checkpointId) {
        try {
            scanner.confirmReads();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        // Flink lets the enumerator's events through again only after this call, so the enumerator
        // is told at the next poll.
        checkpointToReport = new CheckpointPassed(checkpointId);
        CompletableFuture<Void> awaited = isAvailable();
        if (!reply.isDone()) {
            reply = new CompletableFuture<>();
        }
        awaited.complete(null);
        return unfinishedSplits();
    }

    /** The splits that hold just the records that are still to be emitted. */
    public List<S> unfinishedSplits() {
        recordPosition();
        return List.copyOf(splits);
    }

    @Override
    public void close() throws IOException {
        prefetch.close();
        scanner.close();
    }

    private void wake() {
        reply.complete(null);
        prefetch.changed().complete(null);
    }

    private void recordPosition() {
        if (batch != null) {
            splits.removeFirst();
            splits.addFirst(batch.remainder());
        }
    }

    private void requestIfLow() {
        if (!splitRequested
                && !noMoreSplits
                && recordsLeft > 0
                && splits.size() < mostSplits
                && prefetch.hasStartedAll()) {
            splitRequested = true;
            reply = new CompletableFuture<>();
            context.sendSplitRequest();
        }
    }

    /** A split's pieces and then the mark of its end. */
    private final class SplitPieces implements Piece.Sequence<RecordBatch<T, S>> {
        private final S split;
        private Piece.@Nullable Sequence<RecordBatch<T, S>> pieces;
        private boolean ended;

        SplitPieces(S split) {
            this.split = split;
        }

        @Override
        public @Nullable Piece<RecordBatch<T, S>> next() throws IOException {
            if (ended) {
                return null;
            }
            if (pieces == null) {
                pieces = scanner.scan(split);
            }
            Piece<RecordBatch<T, S>> piece = pieces.next();
            ended = piece == null;
            return ended ? new EndOfSplit<>(split.splitId()) : piece;
        }
    }

    private static final class EndOfSplit<T, S> implements Marker<T, S> {
        private final String splitId;

        EndOfSplit(String splitId) {
            this.splitId = splitId;
        }

        @Override
        public int emit(SourceOutput<T> output, int most) {
            return 0;
        }

        @Override
        public S remainder() {
            throw new IllegalStateException("A finished split has no remainder.");
        }
    }
}
