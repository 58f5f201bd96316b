package io.chunkwise.testing;

import org.apache.flink.api.connector.source.ReaderInfo;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.metrics.groups.SplitEnumeratorMetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.util.IOUtils;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Runs a source's enumerator and readers on the test's own thread, so that the test decides which
 * of them runs when. Checkpoints go through the source's serializers.
 *
 * @param <R> what the test keeps of each record
 */
public final class SourceDriver<T, S extends SourceSplit, E, R> implements AutoCloseable {

    private final Source<T, S, E> source;
    private final Queue<Runnable> mail = new ArrayDeque<>();
    private final List<Runnable> periodicCalls = new ArrayList<>();
    private final List<DrivenReader<T, S, R>> readers = new ArrayList<>();
    private final SplitEnumerator<S, E> enumerator;

    /** Serialized state: the enumerator's, and every reader's splits. */
    public record Checkpoint(ByteBuffer enumerator, List<byte[]> splits) {}

    private SourceDriver(
            Source<T, S, E> source,
            int parallelism,
            Function<T, R> keep,
            @Nullable Checkpoint checkpoint)
            throws Exception {
        this.source = source;
        Context context = new Context(parallelism);
        SimpleVersionedSerializer<E> states = source.getEnumeratorCheckpointSerializer();
        this.enumerator =
                checkpoint == null
                        ? source.createEnumerator(context)
                        : source.restoreEnumerator(
                                context,
                                states.deserialize(
                                        states.getVersion(), checkpoint.enumerator().array()));
        for (int i = 0; i < parallelism; i++) {
            int subtask = i;
            readers.add(
                    new DrivenReader<>(
                            source,
                            subtask,
                            parallelism,
                            keep,
                            () -> mail.add(() -> enumerator.handleSplitRequest(subtask, null)),
                            event -> mail.add(() -> enumerator.handleSourceEvent(subtask, event))));
        }
        SimpleVersionedSerializer<S> splits = source.getSplitSerializer();
        for (int i = 0; checkpoint != null && i < checkpoint.splits().size(); i++) {
            reader(i % parallelism)
                    .reader()
                    .addSplits(
                            List.of(
                                    splits.deserialize(
                                            splits.getVersion(), checkpoint.splits().get(i))));
        }
        enumerator.start();
        for (int i = 0; i < parallelism; i++) {
            enumerator.addReader(i);
            reader(i).reader().start();
        }
        deliverMail();
    }

    public static <T, S extends SourceSplit, E, R> SourceDriver<T, S, E, R> start(
            Source<T, S, E> source, int parallelism, Function<T, R> keep) throws Exception {
        return new SourceDriver<>(source, parallelism, keep, null);
    }

    public static <T, S extends SourceSplit, E, R> SourceDriver<T, S, E, R> restore(
            Source<T, S, E> source, int parallelism, Function<T, R> keep, Checkpoint checkpoint)
            throws Exception {
        return new SourceDriver<>(source, parallelism, keep, checkpoint);
    }

    public DrivenReader<T, S, R> reader(int subtask) {
        return readers.get(subtask);
    }

    /** Polls one reader once, and delivers the messages that this causes. */
    public InputStatus poll(int subtask) throws Exception {
        InputStatus status = reader(subtask).poll();
        deliverMail();
        return status;
    }

    /** Polls one reader until it has emitted more records, or has ended. */
    public void advance(int subtask) throws Exception {
        int before = reader(subtask).records().size();
        while (poll(subtask) != InputStatus.END_OF_INPUT
                && reader(subtask).records().size() == before) {
            reader(subtask).awaitAvailable();
        }
    }

    /** Advances these readers in turn until they have all ended. */
    public void finish(int... subtasks) throws Exception {
        while (IntStream.of(subtasks).anyMatch(subtask -> !reader(subtask).hasEnded())) {
            for (int subtask : subtasks) {
                advance(subtask);
            }
        }
    }

    /** Finishes every reader and returns all records. */
    public List<R> finishAll() throws Exception {
        finish(IntStream.range(0, readers.size()).toArray());
        return records();
    }

    /** Runs the enumerator's periodic calls once. */
    public void tick() {
        mail.addAll(periodicCalls);
        deliverMail();
    }

    public List<R> records() {
        return readers.stream().flatMap(reader -> reader.records().stream()).toList();
    }

    public Checkpoint checkpoint() throws Exception {
        List<byte[]> splits = new ArrayList<>();
        for (DrivenReader<T, S, R> reader : readers) {
            for (S split : reader.reader().snapshotState(1)) {
                splits.add(source.getSplitSerializer().serialize(split));
            }
        }
        byte[] state =
                source.getEnumeratorCheckpointSerializer().serialize(enumerator.snapshotState(1));
        enumerator.notifyCheckpointComplete(1);
        return new Checkpoint(ByteBuffer.wrap(state), splits);
    }

    @Override
    public void close() throws IOException {
        try {
            IOUtils.closeAll(readers.stream().map(DrivenReader::reader).toList());
        } catch (Exception e) {
            throw new IOException(e);
        }
        enumerator.close();
    }

    private void deliverMail() {
        while (!mail.isEmpty()) {
            mail.remove().run();
        }
    }

    private final class Context implements SplitEnumeratorContext<S> {
        private final int parallelism;

        Context(int parallelism) {
            this.parallelism = parallelism;
        }

        @Override
        public SplitEnumeratorMetricGroup metricGroup() {
            return UnregisteredMetricsGroup.createSplitEnumeratorMetricGroup();
        }

        @Override
        public void sendEventToSourceReader(int subtask, SourceEvent event) {
            mail.add(() -> reader(subtask).reader().handleSourceEvents(event));
        }

        @Override
        public void sendEventToSourceReader(int subtask, int attempt, SourceEvent event) {
            sendEventToSourceReader(subtask, event);
        }

        @Override
        public Map<Integer, Map<Integer, ReaderInfo>> registeredReadersOfAttempts() {
            return registeredReaders().values().stream()
                    .collect(Collectors.toMap(ReaderInfo::getSubtaskId, info -> Map.of(0, info)));
        }

        @Override
        public int currentParallelism() {
            return parallelism;
        }

        @Override
        public Map<Integer, ReaderInfo> registeredReaders() {
            return IntStream.range(0, parallelism)
                    .boxed()
                    .collect(
                            Collectors.toMap(
                                    subtask -> subtask,
                                    subtask -> new ReaderInfo(subtask, "localhost")));
        }

        @Override
        public void assignSplits(SplitsAssignment<S> assignment) {
            assignment
                    .assignment()
                    .forEach(
                            (subtask, splits) ->
                                    mail.add(() -> reader(subtask).reader().addSplits(splits)));
        }

        @Override
        public void signalNoMoreSplits(int subtask) {
            mail.add(() -> reader(subtask).reader().notifyNoMoreSplits());
        }

        @Override
        public <V> void callAsync(Callable<V> call, BiConsumer<V, Throwable> handler) {
            mail.add(() -> run(call, handler));
        }

        @Override
        public <V> void callAsync(
                Callable<V> call, BiConsumer<V, Throwable> handler, long delay, long period) {
            periodicCalls.add(() -> run(call, handler));
        }

        @Override
        public void runInCoordinatorThread(Runnable task) {
            mail.add(task);
        }

        private <V> void run(Callable<V> call, BiConsumer<V, Throwable> handler) {
            V result = null;
            Throwable failure = null;
            try {
                result = call.call();
            } catch (Exception e) {
                failure = e;
            }
            handler.accept(result, failure);
        }
    }
}
