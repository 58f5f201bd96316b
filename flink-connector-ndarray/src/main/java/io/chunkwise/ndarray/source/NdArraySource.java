package io.chunkwise.ndarray.source;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.source.PullEnumerator;
import io.chunkwise.core.source.PullReader;
import io.chunkwise.core.source.PullState;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.source.enumerator.BlockSupply;
import io.chunkwise.ndarray.source.reader.BlockScanner;
import io.chunkwise.ndarray.source.reader.ReaderSettings;
import io.chunkwise.ndarray.source.split.BlockSplit;
import io.chunkwise.ndarray.source.split.ScanProgress;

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
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;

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
 * <p>With object reuse on, a row is a view that is valid only until the next one.
 */
@PublicEvolving
public final class NdArraySource
        implements Source<RowData, BlockSplit, PullState<BlockSplit, ScanProgress>>,
                ResultTypeQueryable<RowData>,
                DynamicParallelismInference {

    private static final long serialVersionUID = 1L;

    // A reader for less than both of these would not earn back its start.
    private static final long CELLS_PER_READER = 1 << 20;
    private static final long BLOCKS_PER_READER = 64;

    private final Path path;
    private final ScanSpec spec;
    private final ReaderSettings settings;

    @Internal
    public NdArraySource(Path path, ScanSpec spec, ReaderSettings settings) {
        this.path = path;
        this.spec = spec;
        this.settings = settings;
    }

    public static NdArraySourceBuilder builder() {
        return new NdArraySourceBuilder();
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.BOUNDED;
    }

    @Override
    public TypeInformation<RowData> getProducedType() {
        return InternalTypeInfo.of(spec.producedType());
    }

    @Override
    public int inferParallelism(Context context) {
        try {
            ScanPlan plan = plan();
            // A filter leaves fewer rows, but every block is still decoded whole.
            long cells = Limits.product(plan.blockCount(), plan.tiling().blockCells());
            long useful =
                    Math.min(
                            plan.blockCount(),
                            Math.max(
                                    cells / CELLS_PER_READER,
                                    plan.blockCount() / BLOCKS_PER_READER));
            return (int) Math.max(1, Math.min(useful, context.getParallelismInferenceUpperBound()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public SourceReader<RowData, BlockSplit> createReader(SourceReaderContext context) {
        ByteBudget budget = new ByteBudget(settings.budgetBytes());
        return new PullReader<>(
                context,
                new BlockScanner(spec, budget, context.metricGroup()),
                budget,
                settings.effectiveConcurrency(),
                spec.limit());
    }

    @Override
    public SplitEnumerator<BlockSplit, PullState<BlockSplit, ScanProgress>> createEnumerator(
            SplitEnumeratorContext<BlockSplit> context) {
        return restoreEnumerator(context, new PullState<>(List.of(), ScanProgress.NOT_PLANNED));
    }

    @Override
    public SplitEnumerator<BlockSplit, PullState<BlockSplit, ScanProgress>> restoreEnumerator(
            SplitEnumeratorContext<BlockSplit> context, PullState<BlockSplit, ScanProgress> state) {
        return new PullEnumerator<>(
                context, new BlockSupply(this::plan, state.progress()), state.returned());
    }

    @Override
    public SimpleVersionedSerializer<BlockSplit> getSplitSerializer() {
        return BlockSplit.SERIALIZER;
    }

    @Override
    public SimpleVersionedSerializer<PullState<BlockSplit, ScanProgress>>
            getEnumeratorCheckpointSerializer() {
        return PullState.serializer(BlockSplit.SERIALIZER, ScanProgress.SERIALIZER);
    }

    private ScanPlan plan() throws IOException {
        Storage storage = new Storage();
        return ScanPlan.of(storage, spec.bind(storage, path), spec);
    }
}
