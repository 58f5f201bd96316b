package io.chunkwise.ndarray.source.enumerator;

import io.chunkwise.core.source.SplitSupply;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.scan.EventTimes;
import io.chunkwise.ndarray.source.split.Blocks;
import io.chunkwise.ndarray.source.split.ReadSoFar;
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
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Makes splits as readers ask, earliest first: large slices are cut, and small ones grouped. Unless
 * watermarks need that order, a reader continues the slice that its last split came from. The
 * reader then opens fewer datasets, and its partial results cover fewer groups.
 */
@Internal
public final class SliceSupply implements SplitSupply<ScanSplit, ScanProgress> {

    // These bound the work that a slow reader can keep from the others.
    private static final long MOST_CELLS_PER_SPLIT = 64L << 20;
    private static final long MOST_BYTES_PER_SPLIT = 64L << 20;
    private static final long MOST_DATASETS_PER_SPLIT = 256;

    private final Discovery discovery;
    private final @Nullable Duration interval;
    private final boolean watermarks;
    private final Map<String, ReadSoFar> readSoFar;

    /** By reader, the rest of the slice that its last split was cut from. */
    private final Map<Integer, Slice> restByReader = new HashMap<>();

    private Deque<Slice> pending;
    private boolean listed;
    private long nextSplitId;
    private long earliestWaiting;
    private int readers = 1;

    /** The highest watermark that any reader has reported. The discovery's thread reads it too. */
    private final AtomicLong highestWatermark = new AtomicLong(Long.MIN_VALUE);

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
        this.readSoFar = new HashMap<>(progress.readSoFar());
        this.pending = new ArrayDeque<>(progress.pending());
        this.listed = progress.listed();
        this.nextSplitId = progress.nextSplitId();
        this.earliestWaiting = listed ? Long.MAX_VALUE : EventTimes.UNKNOWN;
        if (interval == null ? !readSoFar.isEmpty() : listed) {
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
        Callable<Discovery.Findings> look =
                () -> discovery.look(parallelism, highestWatermark.get());
        BiConsumer<Discovery.Findings, Throwable> handler =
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

    private void add(Discovery.Findings found) {
        if (!found.slices().isEmpty()) {
            pending =
                    Stream.concat(pending.stream(), found.slices().stream())
                            .sorted(Comparator.comparingLong(Slice::earliest))
                            .collect(Collectors.toCollection(ArrayDeque::new));
        }
        readSoFar.putAll(found.readSoFar());
        earliestWaiting = found.earliestWaiting();
        listed = interval == null;
    }

    @Override
    public @Nullable ScanSplit next(int reader) {
        if (pending.isEmpty()) {
            return null;
        }
        if (!watermarks) {
            bringForward(reader);
        }
        if (pending.element().units() <= 1) {
            return new ScanSplit(nextSplitId++, group());
        }
        Slice part = cut(pending.remove());
        restByReader.put(reader, pending.element());
        return new ScanSplit(nextSplitId++, List.of(part));
    }

    /**
     * Moves the reader's next slice to the front of the queue. That is the rest of its own slice,
     * or else the next slice that no reader has begun. If that one is small or missing, the reader
     * takes half of another reader's largest rest, so that small slices are left for the end.
     */
    private void bringForward(int reader) {
        Slice own = restByReader.remove(reader);
        if (own != null && moveToFront(own::equals)) {
            return;
        }
        Set<Slice> taken = Set.copyOf(restByReader.values());
        if (moveToFront(slice -> !taken.contains(slice)) && pending.element().units() > 1) {
            return;
        }
        restByReader.entrySet().stream()
                .max(Comparator.comparingLong(rest -> rest.getValue().units()))
                .filter(rest -> rest.getValue().units() > 1)
                .ifPresent(this::halve);
    }

    private void halve(Map.Entry<Integer, Slice> rest) {
        Slice whole = rest.getValue();
        rest.setValue(whole.take(whole.units() / 2));
        pending.remove(whole);
        pending.addFirst(rest.getValue());
        pending.addFirst(whole.drop(whole.units() / 2));
    }

    private boolean moveToFront(Predicate<Slice> wanted) {
        for (Iterator<Slice> slices = pending.iterator(); slices.hasNext(); ) {
            Slice slice = slices.next();
            if (wanted.test(slice)) {
                slices.remove();
                pending.addFirst(slice);
                return true;
            }
        }
        return false;
    }

    private Slice cut(Slice slice) {
        Blocks blocks = slice.blocks();
        long largest =
                blocks == null
                        ? MOST_DATASETS_PER_SPLIT
                        : MOST_CELLS_PER_SPLIT / blocks.numbering().blockCells();
        // This estimate assumes that the other readers' slices are about as long as this one.
        long remaining = Limits.product(slice.units(), restByReader.size() + 1L);
        long count = SplitSupply.nextSplitSize(remaining, readers, largest);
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
    public @Nullable SourceEvent announcement(Collection<ScanSplit> returned) {
        if (!watermarks) {
            return null;
        }
        long earliest = Math.min(earliestWaiting, ScanSplit.earliest(returned));
        return new TimeBounds(
                pending.isEmpty() ? earliest : Math.min(earliest, pending.element().earliest()),
                highestWatermark.get());
    }

    @Override
    public void handle(SourceEvent event) {
        if (event instanceof TimeReached time) {
            highestWatermark.accumulateAndGet(time.watermark(), Math::max);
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
        return new ScanProgress(listed, nextSplitId, List.copyOf(pending), Map.copyOf(readSoFar));
    }
}
