package io.chunkwise.ndarray.source.enumerator;

import io.chunkwise.core.source.SplitSupply;
import io.chunkwise.ndarray.scan.EventTimes;
import io.chunkwise.ndarray.source.split.Admitted;
import io.chunkwise.ndarray.source.split.Blocks;
import io.chunkwise.ndarray.source.split.ScanProgress;
import io.chunkwise.ndarray.source.split.ScanSplit;
import io.chunkwise.ndarray.source.split.Slice;
import io.chunkwise.ndarray.source.split.TimeBounds;
import io.chunkwise.ndarray.source.split.TimeReached;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.util.ExceptionUtils;

import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes splits as readers ask, earliest first: large slices are cut, and small ones grouped. */
@Internal
public final class SliceSupply implements SplitSupply<ScanSplit, ScanProgress> {

    // These bound the work that a slow reader can keep from the others.
    private static final long MOST_CELLS_PER_SPLIT = 64L << 20;
    private static final long MOST_BYTES_PER_SPLIT = 64L << 20;
    private static final long MOST_DATASETS_PER_SPLIT = 256;

    private final Discovery discovery;
    private final @Nullable Duration interval;
    private final boolean watermarks;
    private final Map<String, Admitted> admitted;
    private Deque<Slice> pending;
    private boolean listed;
    private long nextSplitId;
    private long earliestWaiting;
    private int readers = 1;

    /** Also read by the discovery's thread. */
    private final AtomicLong reached = new AtomicLong(Long.MIN_VALUE);

    /**
     * @param interval between looks; null to look once
     */
    public SliceSupply(
            Discovery discovery,
            @Nullable Duration interval,
            boolean watermarks,
            ScanProgress progress) {
        this.discovery = discovery;
        this.interval = interval;
        this.watermarks = watermarks;
        this.admitted = new HashMap<>(progress.admitted());
        this.pending = new ArrayDeque<>(progress.pending());
        this.listed = progress.listed();
        this.nextSplitId = progress.nextSplitId();
        this.earliestWaiting = listed ? Long.MAX_VALUE : EventTimes.UNKNOWN;
        if (interval == null ? !admitted.isEmpty() : listed) {
            throw new ValidationException(
                    "The checkpoint was taken "
                            + (listed ? "without" : "with")
                            + " 'source.monitor-interval', and can only be restored so.");
        }
    }

    @Override
    public void start(SplitEnumeratorContext<ScanSplit> context, Runnable onChange) {
        int parallelism = context.currentParallelism();
        readers = parallelism;
        Callable<Discovery.Found> look = () -> discovery.look(parallelism, reached.get());
        BiConsumer<Discovery.Found, Throwable> handler =
                (found, failure) -> {
                    if (failure != null) {
                        ExceptionUtils.rethrow(failure);
                    }
                    add(found);
                    onChange.run();
                };
        if (interval != null) {
            context.callAsync(look, handler, 0, interval.toMillis());
        } else if (!listed) {
            context.callAsync(look, handler);
        }
    }

    private void add(Discovery.Found found) {
        if (!found.slices().isEmpty()) {
            pending =
                    Stream.concat(pending.stream(), found.slices().stream())
                            .sorted(Comparator.comparingLong(Slice::earliest))
                            .collect(Collectors.toCollection(ArrayDeque::new));
        }
        admitted.putAll(found.admitted());
        earliestWaiting = found.earliestWaiting();
        listed = interval == null;
    }

    @Override
    public @Nullable ScanSplit next() {
        Slice first = pending.peek();
        if (first == null) {
            return null;
        }
        return new ScanSplit(
                nextSplitId++, first.units() > 1 ? List.of(cut(pending.remove())) : group());
    }

    private Slice cut(Slice slice) {
        Blocks blocks = slice.blocks();
        long largest =
                blocks == null
                        ? MOST_DATASETS_PER_SPLIT
                        : MOST_CELLS_PER_SPLIT / blocks.tiling().blockCells();
        long count = SplitSupply.nextSplitSize(slice.units(), readers, largest);
        pending.addFirst(slice.drop(count));
        return slice.take(count);
    }

    private List<Slice> group() {
        long most = SplitSupply.nextSplitSize(pending.size(), readers, MOST_DATASETS_PER_SPLIT);
        List<Slice> group = new ArrayList<>();
        long bytes = 0;
        while (group.size() < most
                && bytes < MOST_BYTES_PER_SPLIT
                && pending.element().units() <= 1) {
            bytes += pending.element().entry().weight();
            group.add(pending.remove());
        }
        return group;
    }

    @Override
    public @Nullable SourceEvent bulletin(Collection<ScanSplit> returned) {
        if (!watermarks) {
            return null;
        }
        long earliest = Math.min(earliestWaiting, ScanSplit.earliest(returned));
        return new TimeBounds(
                pending.isEmpty() ? earliest : Math.min(earliest, pending.element().earliest()),
                reached.get());
    }

    @Override
    public void handle(SourceEvent event) {
        if (event instanceof TimeReached time) {
            reached.accumulateAndGet(time.watermark(), Math::max);
        }
    }

    @Override
    public boolean isExhausted() {
        return listed && pending.isEmpty();
    }

    @Override
    public boolean isContinuous() {
        return interval != null;
    }

    @Override
    public ScanProgress progress() {
        return new ScanProgress(listed, nextSplitId, List.copyOf(pending), Map.copyOf(admitted));
    }
}
