package io.chunkwise.index.source;

import io.chunkwise.core.source.Backlog;
import io.chunkwise.core.source.SplitSupply;

import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.FlinkRuntimeException;

import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.IntSupplier;

/** Hands out fragments in order, in parts that shrink toward the end. */
final class FragmentSupply implements SplitSupply<FragmentSplit, Backlog<Long, FragmentSplit>> {

    /** The search's mark is the last version that was looked at, and versions start at 1. */
    static final Backlog<Long, FragmentSplit> NOT_STARTED = new Backlog<>(0L, List.of());

    static final SimpleVersionedSerializer<Backlog<Long, FragmentSplit>> STATE =
            Backlog.serializer(
                    "Lance scan state", LongSerializer.INSTANCE, FragmentSplit.SERIALIZER);

    private static final long FEWEST_ROWS = 1 << 13;

    private final LanceScan scan;
    private final Deque<FragmentSplit> pending = new ArrayDeque<>();
    private long pendingRows;
    private long version;
    private IntSupplier readers = () -> 1;

    FragmentSupply(LanceScan scan, Backlog<Long, FragmentSplit> backlog) {
        this.scan = scan;
        add(backlog);
    }

    @Override
    public void start(SplitEnumeratorContext<FragmentSplit> context, Runnable onChange) {
        readers = context::currentParallelism;
        context.metricGroup().setUnassignedSplitsGauge(() -> (long) pending.size());
        Appends appends = new Appends(scan.location(), version);
        BiConsumer<Backlog<Long, FragmentSplit>, Throwable> onFound =
                (found, failure) -> {
                    if (failure != null) {
                        throw new FlinkRuntimeException(failure.getMessage(), failure);
                    }
                    add(found);
                    onChange.run();
                };
        if (version == 0) {
            context.callAsync(appends::poll, onFound);
        }
        if (scan.monitorInterval() != null) {
            long millis = scan.monitorInterval().toMillis();
            context.callAsync(appends::poll, onFound, millis, millis);
        }
    }

    @Override
    public @Nullable FragmentSplit next(int reader) {
        FragmentSplit split = pending.poll();
        if (split == null) {
            return null;
        }
        long rows =
                Math.max(
                        FEWEST_ROWS,
                        SplitSupply.nextSplitSize(pendingRows, readers.getAsInt(), split.rows()));
        // Lance evaluates a filter for a whole fragment, so parts would repeat that work.
        if (rows < split.rows() && scan.filter() == null) {
            int cut = split.from() + (int) rows;
            pending.addFirst(split.between(cut, split.to()));
            split = split.between(split.from(), cut);
        }
        pendingRows -= split.rows();
        return split;
    }

    @Override
    public boolean isExhausted() {
        return !isContinuous() && version > 0 && pending.isEmpty();
    }

    @Override
    public boolean isContinuous() {
        return scan.monitorInterval() != null;
    }

    @Override
    public Backlog<Long, FragmentSplit> progress() {
        return new Backlog<>(version, List.copyOf(pending));
    }

    private void add(Backlog<Long, FragmentSplit> found) {
        version = found.searched();
        pending.addAll(found.splits());
        pendingRows += found.splits().stream().mapToLong(FragmentSplit::rows).sum();
    }
}
