package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.source.PullReader;
import io.chunkwise.ndarray.scan.EventTimes;
import io.chunkwise.ndarray.source.split.ScanSplit;
import io.chunkwise.ndarray.source.split.TimeBounds;
import io.chunkwise.ndarray.source.split.TimeReached;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.clock.RelativeClock;
import org.apache.flink.util.clock.SystemClock;

import java.io.IOException;
import java.util.List;

/**
 * Emits the watermark that the strategy derives from the rows, but holds it before the earliest
 * time of any work that this reader has not finished or that has no reader yet. Flink's per-split
 * watermarks know nothing of work without a reader.
 *
 * <p>A reader without work learns the other readers' watermark from the enumerator, so it is never
 * marked idle.
 */
@Internal
public final class WatermarkingReader extends ForwardingReader {

    private final SourceReaderContext context;
    private final TimestampAssigner<RowData> timestamps;
    private final WatermarkGenerator<RowData> generator;
    private final Proposals proposals = new Proposals();
    private TimeBounds bounds = new TimeBounds(EventTimes.UNKNOWN, Long.MIN_VALUE);
    private long emitted = Long.MIN_VALUE;
    private long splitAtLastReport = Long.MIN_VALUE;

    public WatermarkingReader(
            PullReader<RowData, ScanSplit> inner, SourceReaderContext context, EventTime time) {
        super(inner);
        this.context = context;
        this.timestamps = time.strategy().createTimestampAssigner(context::metricGroup);
        this.generator =
                time.strategy()
                        .createWatermarkGenerator(
                                new WatermarkGeneratorSupplier.Context() {
                                    @Override
                                    public MetricGroup getMetricGroup() {
                                        return context.metricGroup();
                                    }

                                    @Override
                                    public RelativeClock getInputActivityClock() {
                                        return SystemClock.getInstance();
                                    }
                                });
    }

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) throws IOException {
        InputStatus status = inner.pollNext(new TimedOutput(output));
        generator.onPeriodicEmit(proposals);
        List<ScanSplit> unfinished = inner.unfinishedSplits();
        long earliest = Math.min(bounds.earliestUnassigned(), ScanSplit.earliest(unfinished));
        long watermark =
                earliest == EventTimes.UNKNOWN
                        ? Long.MIN_VALUE
                        : Math.min(
                                earliest - 1,
                                Math.max(proposals.highest, bounds.highestWatermark()));
        if (watermark > emitted) {
            emitted = watermark;
            output.emitWatermark(new Watermark(watermark));
        }
        long split = unfinished.isEmpty() ? -1 : unfinished.get(0).id();
        if (split != splitAtLastReport && proposals.highest > bounds.highestWatermark()) {
            context.sendSourceEventToCoordinator(new TimeReached(proposals.highest));
        }
        splitAtLastReport = split;
        return status;
    }

    @Override
    public void handleSourceEvents(SourceEvent event) {
        if (event instanceof TimeBounds latest) {
            bounds = latest;
        }
        super.handleSourceEvents(event);
    }

    private static final class Proposals implements WatermarkOutput {
        long highest = Long.MIN_VALUE;

        @Override
        public void emitWatermark(Watermark watermark) {
            highest = Math.max(highest, watermark.getTimestamp());
        }

        @Override
        public void markIdle() {}

        @Override
        public void markActive() {}
    }

    private final class TimedOutput implements ReaderOutput<RowData> {
        private final ReaderOutput<RowData> output;

        TimedOutput(ReaderOutput<RowData> output) {
            this.output = output;
        }

        @Override
        public void collect(RowData row) {
            collect(row, TimestampAssigner.NO_TIMESTAMP);
        }

        @Override
        public void collect(RowData row, long timestamp) {
            long assigned = timestamps.extractTimestamp(row, timestamp);
            generator.onEvent(row, assigned, proposals);
            output.collect(row, assigned);
        }

        @Override
        public void emitWatermark(Watermark watermark) {
            proposals.emitWatermark(watermark);
        }

        @Override
        public void markIdle() {}

        @Override
        public void markActive() {}

        @Override
        public SourceOutput<RowData> createOutputForSplit(String splitId) {
            output.createOutputForSplit(splitId);
            return this;
        }

        @Override
        public void releaseOutputForSplit(String splitId) {
            output.releaseOutputForSplit(splitId);
        }
    }
}
