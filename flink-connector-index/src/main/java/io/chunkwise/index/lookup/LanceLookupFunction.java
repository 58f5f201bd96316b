package io.chunkwise.index.lookup;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.memory.HeapShare;
import io.chunkwise.index.btree.SegmentFile;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.AsyncLookupFunction;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.LongAdder;

/**
 * Looks keys up in batches on one worker thread. Each batch is all the keys that queued up during
 * the previous batch.
 */
@Internal
public final class LanceLookupFunction extends AsyncLookupFunction {

    private static final long serialVersionUID = 1L;

    private record Request(RowData key, CompletableFuture<Collection<RowData>> rows) {}

    private final LanceLookup lookup;

    private transient BatchLookup batches;
    private transient RowDataSerializer keySerializer;
    private transient BlockingQueue<Request> requests;
    private transient ExecutorService worker;

    @SuppressWarnings("NullAway.Init") // Flink calls open first.
    public LanceLookupFunction(LanceLookup lookup) {
        this.lookup = lookup;
    }

    @Override
    public void open(FunctionContext context) throws IOException {
        ByteBudget budget = new ByteBudget(HeapShare.HOLDING_READER.limit(lookup.budgetBytes()));
        LongAdder reads = new LongAdder();
        budget.registerMetrics(context.getMetricGroup());
        context.getMetricGroup().gauge("indexReads", reads::sum);
        batches =
                new BatchLookup(
                        lookup,
                        budget,
                        keyType -> SegmentFile.store(lookup.location(), keyType, reads::increment));
        keySerializer =
                new RowDataSerializer(
                        lookup.keyPositions().stream()
                                .map(lookup.columns()::getTypeAt)
                                .map(type -> type.copy(true))
                                .toArray(LogicalType[]::new));
        requests = new LinkedBlockingQueue<>();
        worker = Executors.newSingleThreadExecutor(new ExecutorThreadFactory("chunkwise-lookup"));
    }

    @Override
    public CompletableFuture<Collection<RowData>> asyncLookup(RowData key) {
        // The key may point into a buffer that Flink is about to reuse.
        Request request = new Request(keySerializer.copy(key), new CompletableFuture<>());
        requests.add(request);
        worker.execute(this::answerQueued);
        return request.rows();
    }

    @Override
    public void close() {
        if (worker != null) {
            requests.clear();
            // Closes on the worker thread, which may be in the middle of a batch.
            CompletableFuture<Void> closed = CompletableFuture.runAsync(batches::close, worker);
            worker.shutdown();
            closed.join();
        }
    }

    private void answerQueued() {
        List<Request> batch = new ArrayList<>();
        if (requests.drainTo(batch) == 0) {
            return;
        }
        try {
            List<List<RowData>> rows = batches.lookUp(batch.stream().map(Request::key).toList());
            for (int i = 0; i < batch.size(); i++) {
                batch.get(i).rows().complete(rows.get(i));
            }
        } catch (Throwable failure) {
            batch.forEach(request -> request.rows().completeExceptionally(failure));
        }
    }
}
