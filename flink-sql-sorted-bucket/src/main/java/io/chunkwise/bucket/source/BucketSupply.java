package io.chunkwise.bucket.source;

import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.scan.BucketScan;
import io.chunkwise.bucket.scan.FileChoice;
import io.chunkwise.bucket.scan.FilePart;
import io.chunkwise.bucket.scan.TableRead;
import io.chunkwise.core.source.Backlog;
import io.chunkwise.core.source.SplitSupply;

import org.apache.flink.api.common.typeutils.base.BooleanSerializer;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.FlinkRuntimeException;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Lists the tables once, cuts them into splits, and hands out the largest first. */
final class BucketSupply implements SplitSupply<BucketSplit, Backlog<Boolean, BucketSplit>> {

    /** The state's boolean says whether the tables have been listed. */
    static final SimpleVersionedSerializer<Backlog<Boolean, BucketSplit>> SERIALIZER =
            Backlog.serializer(
                    "sorted-bucket enumerator state",
                    BooleanSerializer.INSTANCE,
                    BucketSplit.SERIALIZER);

    private static final long SMALLEST_SPLIT = 32 << 10;
    private static final long LARGEST_SPLIT = 128 << 20;

    private final BucketScan scan;
    private final Deque<BucketSplit> pending;

    private boolean planned;

    BucketSupply(BucketScan scan, Backlog<Boolean, BucketSplit> restored) {
        this.scan = scan;
        this.pending = new ArrayDeque<>(restored.splits());
        this.planned = restored.searchPosition();
    }

    @Override
    public void start(SplitEnumeratorContext<BucketSplit> context, Runnable onChange) {
        context.metricGroup().setUnassignedSplitsGauge(() -> (long) pending.size());
        if (planned) {
            return;
        }
        int readers = context.currentParallelism();
        context.callAsync(
                () -> scan.isKeyed() ? byBucket() : byBytes(readers),
                (splits, failure) -> {
                    if (failure != null) {
                        throw new FlinkRuntimeException(failure.getMessage(), failure);
                    }
                    pending.addAll(splits);
                    planned = true;
                    onChange.run();
                });
    }

    @Override
    public @Nullable BucketSplit next(int reader) {
        return pending.poll();
    }

    @Override
    public boolean isExhausted() {
        return planned && pending.isEmpty();
    }

    @Override
    public Backlog<Boolean, BucketSplit> progress() {
        return new Backlog<>(planned, List.copyOf(pending));
    }

    private List<BucketSplit> byBucket() throws IOException {
        FileChoice choice = new FileChoice();
        int buckets = scan.buckets();
        List<Map<Integer, List<FilePart>>> tables = new ArrayList<>();
        for (TableRead read : scan.reads()) {
            tables.add(
                    choice.choose(read).stream()
                            .map(FilePart::whole)
                            .collect(
                                    Collectors.groupingBy(part -> part.file().bucket() % buckets)));
        }
        int fingerprint = scan.fingerprint();
        // A shuffled input may have rows in a bucket that has no files.
        Stream<Integer> wanted =
                scan.shuffledInputs().isEmpty()
                        ? tables.stream().flatMap(table -> table.keySet().stream()).distinct()
                        : IntStream.range(0, buckets).boxed();
        return wanted.map(
                        bucket ->
                                new BucketSplit(
                                        bucket,
                                        fingerprint,
                                        tables.stream()
                                                .map(table -> table.getOrDefault(bucket, List.of()))
                                                .toList(),
                                        0))
                .sorted(Comparator.comparingLong(BucketSplit::bytes).reversed())
                .toList();
    }

    /** Cuts by bytes, so that no footer is read here. Each row group starts in just one split. */
    private List<BucketSplit> byBytes(int readers) throws IOException {
        List<BucketFile> files = new FileChoice().choose(scan.reads().get(0));
        int fingerprint = scan.fingerprint();
        long remaining = files.stream().mapToLong(BucketFile::length).sum();
        List<BucketSplit> splits = new ArrayList<>();
        List<FilePart> parts = new ArrayList<>();
        long room = 0;
        for (BucketFile file : files) {
            long start = 0;
            do {
                if (parts.isEmpty()) {
                    room =
                            Math.max(
                                    SMALLEST_SPLIT,
                                    SplitSupply.nextSplitSize(remaining, readers, LARGEST_SPLIT));
                }
                long length = Math.min(room, file.length() - start);
                parts.add(new FilePart(file, start, start + length));
                start += length;
                remaining -= length;
                // Opening a file has a cost of its own.
                room -= Math.max(length, SMALLEST_SPLIT);
                if (room < SMALLEST_SPLIT) {
                    splits.add(
                            new BucketSplit(
                                    splits.size(), fingerprint, List.of(List.copyOf(parts)), 0));
                    parts.clear();
                }
            } while (start < file.length());
        }
        if (!parts.isEmpty()) {
            splits.add(new BucketSplit(splits.size(), fingerprint, List.of(parts), 0));
        }
        return splits;
    }
}
