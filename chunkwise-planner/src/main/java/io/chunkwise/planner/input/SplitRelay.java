package io.chunkwise.planner.input;

import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.DynamicParallelismInference;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;

import org.apache.calcite.interpreter.Context;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A source that uses another source's enumerator, and emits the serialized splits as its records.
 * Chained to the operator that reads them, it asks for a split only when that operator is ready for
 * one.
 */
final class SplitRelay<S extends SourceSplit, C>
        implements Source<byte[], S, C>, DynamicParallelismInference {
    private static final long serialVersionUID = 1L;

    private final Source<RowData, S, C> source;

    SplitRelay(Source<RowData, S, C> source) {
        this.source = source;
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.BOUNDED;
    }

    @Override
    public int inferParallelism(Context context) {
        return source instanceof DynamicParallelismInference inference
                ? inference.inferParallelism(context)
                : context.getParallelismInferenceUpperBound();
    }

    @Override
    public SourceReader<byte[], S> createReader(SourceReaderContext context) {
        return new Reader(context);
    }

    @Override
    public SplitEnumerator<S, C> createEnumerator(SplitEnumeratorContext<S> context)
            throws Exception {
        return source.createEnumerator(context);
    }

    @Override
    public SplitEnumerator<S, C> restoreEnumerator(SplitEnumeratorContext<S> context, C state)
            throws Exception {
        return source.restoreEnumerator(context, state);
    }

    @Override
    public SimpleVersionedSerializer<S> getSplitSerializer() {
        return source.getSplitSerializer();
    }

    @Override
    public SimpleVersionedSerializer<C> getEnumeratorCheckpointSerializer() {
        return source.getEnumeratorCheckpointSerializer();
    }

    private final class Reader implements SourceReader<byte[], S> {
        private final SourceReaderContext context;
        private final Deque<S> splits = new ArrayDeque<>();
        private CompletableFuture<Void> reply = new CompletableFuture<>();
        private boolean splitRequested;
        private boolean noMoreSplits;

        Reader(SourceReaderContext context) {
            this.context = context;
        }

        @Override
        public void start() {}

        @Override
        public InputStatus pollNext(ReaderOutput<byte[]> output) throws IOException {
            if (!splits.isEmpty()) {
                output.collect(
                        SimpleVersionedSerialization.writeVersionAndSerialize(
                                getSplitSerializer(), splits.remove()));
                return InputStatus.MORE_AVAILABLE;
            }
            if (noMoreSplits) {
                return InputStatus.END_OF_INPUT;
            }
            if (!splitRequested) {
                splitRequested = true;
                reply = new CompletableFuture<>();
                context.sendSplitRequest();
            }
            return InputStatus.NOTHING_AVAILABLE;
        }

        @Override
        public CompletableFuture<Void> isAvailable() {
            return splitRequested ? reply : CompletableFuture.completedFuture(null);
        }

        @Override
        public void addSplits(List<S> assigned) {
            splits.addAll(assigned);
            splitRequested = false;
            reply.complete(null);
        }

        @Override
        public void notifyNoMoreSplits() {
            noMoreSplits = true;
            addSplits(List.of());
        }

        @Override
        public List<S> snapshotState(long checkpointId) {
            return List.copyOf(splits);
        }

        @Override
        public void close() {}
    }
}
