package io.chunkwise.ndarray.source.enumerator;

import io.chunkwise.core.source.SplitSupply;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.source.split.BlockSplit;
import io.chunkwise.ndarray.source.split.ScanProgress;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.util.ExceptionUtils;

import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;

/** Cuts splits off the front of a dataset's blocks, as readers ask. */
@Internal
public final class BlockSupply implements SplitSupply<BlockSplit, ScanProgress> {

    /** Bounds the work that a slow reader can keep from the others. */
    private static final long MOST_CELLS_PER_SPLIT = 64L << 20;

    private final Callable<ScanPlan> planner;
    private final Deque<BlockSplit> pending;
    private boolean planned;
    private int readers = 1;

    /**
     * @param planner may block, so it runs off the coordinator thread
     */
    public BlockSupply(Callable<ScanPlan> planner, ScanProgress progress) {
        this.planner = planner;
        this.pending = new ArrayDeque<>(progress.pending());
        this.planned = progress.planned();
    }

    @Override
    public void start(SplitEnumeratorContext<BlockSplit> context, Runnable onChange) {
        readers = context.currentParallelism();
        if (planned) {
            return;
        }
        context.callAsync(
                () -> BlockSplit.of(planner.call()),
                (all, failure) -> {
                    if (failure != null) {
                        ExceptionUtils.rethrow(failure);
                    }
                    pending.add(all);
                    planned = true;
                    onChange.run();
                });
    }

    @Override
    public @Nullable BlockSplit next() {
        BlockSplit rest = pending.poll();
        if (rest == null) {
            return null;
        }
        long largest = MOST_CELLS_PER_SPLIT / rest.tiling().blockCells();
        long end =
                rest.firstBlock() + SplitSupply.nextSplitSize(rest.blockCount(), readers, largest);
        if (end < rest.endBlock()) {
            pending.addFirst(rest.from(end, 0));
        }
        return rest.until(end);
    }

    @Override
    public boolean isExhausted() {
        return planned && pending.isEmpty();
    }

    @Override
    public ScanProgress progress() {
        return new ScanProgress(planned, List.copyOf(pending));
    }
}
