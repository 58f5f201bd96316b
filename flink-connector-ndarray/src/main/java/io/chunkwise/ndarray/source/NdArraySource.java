package io.chunkwise.ndarray.source;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.source.PathLineage;
import io.chunkwise.core.source.PullEnumerator;
import io.chunkwise.core.source.PullReader;
import io.chunkwise.core.source.PullState;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.row.RowEmitter;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.source.enumerator.BoundedDiscovery;
import io.chunkwise.ndarray.source.enumerator.ContinuousDiscovery;
import io.chunkwise.ndarray.source.enumerator.Discovery;
import io.chunkwise.ndarray.source.enumerator.Monitoring;
import io.chunkwise.ndarray.source.enumerator.SliceSupply;
import io.chunkwise.ndarray.source.reader.AnalysisReader;
import io.chunkwise.ndarray.source.reader.AnalysisRun;
import io.chunkwise.ndarray.source.reader.BlockConsumer;
import io.chunkwise.ndarray.source.reader.BlockScanner;
import io.chunkwise.ndarray.source.reader.EventTime;
import io.chunkwise.ndarray.source.reader.ReaderSettings;
import io.chunkwise.ndarray.source.reader.WatermarkingReader;
import io.chunkwise.ndarray.source.split.ScanProgress;
import io.chunkwise.ndarray.source.split.ScanSplit;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.DynamicParallelismInference;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;

import org.apache.calcite.interpreter.Context;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/**
 * Reads chunked arrays as rows, one for each cell.
 *
 * <pre>{@code
 * NdArraySource source =
 *         NdArraySource.builder()
 *                 .setPath("/data/era5.zarr")
 *                 .addColumn("time", DataTypes.TIMESTAMP(3))
 *                 .addColumn("t2m", DataTypes.DOUBLE())
 *                 .build();
 * DataStream<RowData> cells = env.fromSource(source, WatermarkStrategy.noWatermarks(), "era5");
 * }</pre>
 *
 * <p>With object reuse on, a row is a view that is valid only until the next one. For event time,
 * use {@link NdArraySourceBuilder#setEventTime}: a strategy given to {@code fromSource} knows
 * nothing of the chunks that are still to come.
 */
@PublicEvolving
public final class NdArraySource
        implements Source<RowData, ScanSplit, PullState<ScanSplit, ScanProgress>>,
                ResultTypeQueryable<RowData>,
                DynamicParallelismInference,
                LineageVertexProvider {

    private static final long serialVersionUID = 1L;

    private final Location location;
    private final boolean oneDataset;
    private final ScanSpec spec;
    private final ReaderSettings settings;
    private final @Nullable Monitoring monitoring;
    private final @Nullable EventTime eventTime;

    /**
     * The discovery that inferred the parallelism. The enumerator takes it over, and so need not
     * list the path again.
     */
    private transient volatile @Nullable BoundedDiscovery startedDiscovery;

    @Internal
    public NdArraySource(
            Location location,
            boolean oneDataset,
            ScanSpec spec,
            ReaderSettings settings,
            @Nullable Monitoring monitoring,
            @Nullable EventTime eventTime) {
        this.location = location;
        this.oneDataset = oneDataset;
        this.spec = spec;
        this.settings = settings;
        this.monitoring = monitoring;
        this.eventTime = eventTime;
    }

    public static NdArraySourceBuilder builder() {
        return new NdArraySourceBuilder();
    }

    @Internal
    public Location location() {
        return location;
    }

    /** Whether planning has found that the path names exactly one dataset. */
    @Internal
    public boolean isOneDataset() {
        return oneDataset;
    }

    @Internal
    public ScanSpec spec() {
        return spec;
    }

    @Internal
    public ReaderSettings settings() {
        return settings;
    }

    @Override
    public Boundedness getBoundedness() {
        return monitoring == null ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public TypeInformation<RowData> getProducedType() {
        return InternalTypeInfo.of(spec.producedType());
    }

    @Override
    public LineageVertex getLineageVertex() {
        return PathLineage.source(location.path(), getBoundedness());
    }

    @Override
    public int inferParallelism(Context context) {
        try {
            BoundedDiscovery discovery = new BoundedDiscovery(location, spec, timeColumn());
            long useful = discovery.usefulReaders();
            startedDiscovery = discovery;
            return (int) Math.max(1, Math.min(useful, context.getParallelismInferenceUpperBound()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public SourceReader<RowData, ScanSplit> createReader(SourceReaderContext context) {
        ByteBudget budget = new ByteBudget(settings.budgetBytes());
        Analysis analysis = spec.analysis();
        if (analysis != null) {
            AnalysisRun run = new AnalysisRun(analysis, budget, context);
            return new AnalysisReader(pullReader(context, budget, run), run);
        }
        PullReader<RowData, ScanSplit> reader =
                pullReader(
                        context,
                        budget,
                        (plan, guarded, storage, chunksRead) ->
                                new RowEmitter(plan.grid(), plan.produced(), plan.placements())
                                        ::emit);
        return eventTime == null ? reader : new WatermarkingReader(reader, context, eventTime);
    }

    private PullReader<RowData, ScanSplit> pullReader(
            SourceReaderContext context, ByteBudget budget, BlockConsumer.Factory consumers) {
        int concurrency = settings.concurrency();
        return new PullReader<>(
                context,
                new BlockScanner(spec, consumers, budget, concurrency, context.metricGroup()),
                budget,
                concurrency,
                spec.limit());
    }

    @Override
    public SplitEnumerator<ScanSplit, PullState<ScanSplit, ScanProgress>> createEnumerator(
            SplitEnumeratorContext<ScanSplit> context) {
        return restoreEnumerator(context, new PullState<>(List.of(), ScanProgress.START));
    }

    @Override
    public SplitEnumerator<ScanSplit, PullState<ScanSplit, ScanProgress>> restoreEnumerator(
            SplitEnumeratorContext<ScanSplit> context, PullState<ScanSplit, ScanProgress> state) {

        Discovery discovery =
                monitoring == null
                        ? boundedDiscovery()
                        : new ContinuousDiscovery(
                                location,
                                spec,
                                timeColumn(),
                                monitoring,
                                state.progress().readSoFar());
        return new PullEnumerator<>(
                context,
                new SliceSupply(
                        discovery,
                        monitoring == null ? null : monitoring.interval(),
                        eventTime != null,
                        state.progress()),
                state.returned());
    }

    private BoundedDiscovery boundedDiscovery() {
        BoundedDiscovery discovery = startedDiscovery;
        startedDiscovery = null;
        return discovery != null ? discovery : new BoundedDiscovery(location, spec, timeColumn());
    }

    private @Nullable String timeColumn() {
        return eventTime == null ? null : eventTime.column();
    }

    @Override
    public SimpleVersionedSerializer<ScanSplit> getSplitSerializer() {
        return ScanSplit.SERIALIZER;
    }

    @Override
    public SimpleVersionedSerializer<PullState<ScanSplit, ScanProgress>>
            getEnumeratorCheckpointSerializer() {
        return PullState.serializer(ScanSplit.SERIALIZER, ScanProgress.SERIALIZER);
    }
}
