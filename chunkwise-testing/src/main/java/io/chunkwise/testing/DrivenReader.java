package io.chunkwise.testing;

import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.testutils.source.reader.TestingReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.runtime.metrics.groups.InternalSourceReaderMetricGroup;
import org.apache.flink.runtime.metrics.groups.UnregisteredMetricGroups;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

import static java.util.Objects.requireNonNull;

/** One of a {@link SourceDriver}'s readers, with what it has emitted and reported. */
public final class DrivenReader<T, S extends SourceSplit, R> {

    private final Map<String, Gauge<?>> gauges = new ConcurrentHashMap<>();
    private final List<R> records = new ArrayList<>();
    private final List<Long> watermarks = new ArrayList<>();
    private final Function<T, R> keep;
    private final SourceReaderContext context;
    private final SourceReader<T, S> reader;
    private InputStatus status = InputStatus.MORE_AVAILABLE;

    DrivenReader(
            Source<T, S, ?> source,
            int subtask,
            int parallelism,
            Function<T, R> keep,
            Runnable onRequest,
            Consumer<SourceEvent> onEvent)
            throws Exception {
        this.keep = keep;
        this.context =
                new TestingReaderContext(
                        new Configuration(), InternalSourceReaderMetricGroup.wrap(new Metrics())) {
                    @Override
                    public void sendSplitRequest() {
                        onRequest.run();
                    }

                    @Override
                    public void sendSourceEventToCoordinator(SourceEvent event) {
                        onEvent.accept(event);
                    }

                    @Override
                    public int getIndexOfSubtask() {
                        return subtask;
                    }

                    @Override
                    public int currentParallelism() {
                        return parallelism;
                    }
                };
        this.reader = source.createReader(context);
    }

    public SourceReader<T, S> reader() {
        return reader;
    }

    public SourceReaderContext context() {
        return context;
    }

    public List<R> records() {
        return records;
    }

    public List<Long> watermarks() {
        return watermarks;
    }

    public long gauge(String name) {
        return ((Number) requireNonNull(gauges.get(name), name).getValue()).longValue();
    }

    public boolean hasEnded() {
        return status == InputStatus.END_OF_INPUT;
    }

    InputStatus poll() throws Exception {
        if (!hasEnded()) {
            status = reader.pollNext(new Output());
        }
        return status;
    }

    /** Waits as Flink would, so a reader that forgets to wake its task fails the test. */
    void awaitAvailable() throws Exception {
        if (status == InputStatus.NOTHING_AVAILABLE) {
            reader.isAvailable().get(1, TimeUnit.MINUTES);
        }
    }

    private final class Metrics extends UnregisteredMetricGroups.UnregisteredOperatorMetricGroup {
        @Override
        public <V, G extends Gauge<V>> G gauge(String name, G gauge) {
            gauges.put(name, gauge);
            return gauge;
        }
    }

    private final class Output implements ReaderOutput<T> {
        @Override
        public void collect(T record) {
            records.add(keep.apply(record));
        }

        @Override
        public void collect(T record, long timestamp) {
            collect(record);
        }

        @Override
        public void emitWatermark(Watermark watermark) {
            watermarks.add(watermark.getTimestamp());
        }

        @Override
        public void markIdle() {}

        @Override
        public void markActive() {}

        @Override
        public SourceOutput<T> createOutputForSplit(String splitId) {
            return this;
        }

        @Override
        public void releaseOutputForSplit(String splitId) {}
    }
}
