package io.chunkwise.index.source;

import io.chunkwise.core.source.Backlog;
import io.chunkwise.core.source.SplitSupply;
import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.FlinkRuntimeException;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.IntSupplier;

/**
 * Hands out fragments in order. Toward the end of a scan they are cut into smaller splits, so that
 * the readers finish together.
 */
final class FragmentSupply
        implements SplitSupply<FragmentSplit, Backlog<VersionMark, FragmentSplit>> {

    static final Backlog<VersionMark, FragmentSplit> NOT_STARTED =
            new Backlog<>(VersionMark.NONE, List.of());

    static final SimpleVersionedSerializer<Backlog<VersionMark, FragmentSplit>> STATE =
            new StateSerializer<>("Lance scan state", 2) {
                @Override
                protected void write(Backlog<VersionMark, FragmentSplit> state, DataOutputView out)
                        throws IOException {
                    out.writeLong(state.searchPosition().version());
                    out.writeLong(state.searchPosition().files());
                    SimpleVersionedSerialization.writeVersionAndSerializeList(
                            FragmentSplit.SERIALIZER, state.splits(), out);
                }

                @Override
                protected Backlog<VersionMark, FragmentSplit> read(int version, DataInputView in)
                        throws IOException {
                    return new Backlog<>(
                            new VersionMark(
                                    in.readLong(),
                                    version == 1 ? VersionMark.UNKNOWN_FILES : in.readLong()),
                            SimpleVersionedSerialization.readVersionAndDeserializeList(
                                    FragmentSplit.SERIALIZER, in));
                }
            };

    private static final long FEWEST_ROWS = 1 << 13;

    private final LanceScan scan;
    private final Deque<FragmentSplit> pending = new ArrayDeque<>();
    private long pendingRows;
    private VersionMark lastSeen = VersionMark.NONE;
    private IntSupplier readers = () -> 1;

    FragmentSupply(LanceScan scan, Backlog<VersionMark, FragmentSplit> backlog) {
        this.scan = scan;
        add(backlog);
    }

    @Override
    public void start(SplitEnumeratorContext<FragmentSplit> context, Runnable onChange) {
        if (!scan.changelogKey().isEmpty() && context.currentParallelism() > 1) {
            throw new FlinkRuntimeException(
                    "The changelog of "
                            + scan.location()
                            + " needs a parallelism of 1, because several readers would emit a key's changes out of order.");
        }
        readers = context::currentParallelism;
        context.metricGroup().setUnassignedSplitsGauge(() -> (long) pending.size());
        ChangeFinder changes = new ChangeFinder(scan, lastSeen);
        BiConsumer<Backlog<VersionMark, FragmentSplit>, Throwable> onFound =
                (found, failure) -> {
                    if (failure != null) {
                        throw new FlinkRuntimeException(failure.getMessage(), failure);
                    }
                    add(found);
                    onChange.run();
                };
        if (lastSeen.version() == 0) {
            context.callAsync(changes::poll, onFound);
        }
        if (scan.following() != null) {
            long millis = scan.following().interval().toMillis();
            context.callAsync(changes::poll, onFound, millis, millis);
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
        // Filters and changes are evaluated for a whole fragment, so parts would repeat that work.
        if (rows < split.rows() && scan.filter() == null && split.kind() == RowKind.INSERT) {
            int cut = split.from() + (int) rows;
            pending.addFirst(split.withRange(cut, split.to()));
            split = split.withRange(split.from(), cut);
        }
        pendingRows -= split.rows();
        return split;
    }

    @Override
    public boolean isExhausted() {
        return !isContinuous() && lastSeen.version() > 0 && pending.isEmpty();
    }

    @Override
    public boolean isContinuous() {
        return scan.following() != null;
    }

    @Override
    public Backlog<VersionMark, FragmentSplit> progress() {
        return new Backlog<>(lastSeen, List.copyOf(pending));
    }

    private void add(Backlog<VersionMark, FragmentSplit> found) {
        lastSeen = found.searchPosition();
        pending.addAll(found.splits());
        pendingRows += found.splits().stream().mapToLong(FragmentSplit::rows).sum();
    }
}
