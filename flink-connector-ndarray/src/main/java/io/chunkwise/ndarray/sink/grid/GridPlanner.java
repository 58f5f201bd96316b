package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.commit.CommittingSink;
import io.chunkwise.core.commit.FileTransaction;
import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;
import io.chunkwise.ndarray.sink.zarr.Chunking;
import io.chunkwise.ndarray.sink.zarr.Extent;
import io.chunkwise.ndarray.sink.zarr.SinkSpec;
import io.chunkwise.ndarray.sink.zarr.StoreLayout;
import io.chunkwise.ndarray.sink.zarr.TileSet;

import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.util.Collector;

import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Turns the summary of all rows into a {@link GridPlan}, or refuses them before anything is
 * written. It makes no plan if there is nothing to write.
 */
final class GridPlanner extends RichFlatMapFunction<byte[], byte[]> {

    static final String OTHER_MODE =
            "Without a primary key, the rows are appended along one dimension instead.";

    private static final long serialVersionUID = 1L;

    // A grid that is both large and nearly empty is refused, since its keys are probably no
    // coordinates.
    private static final long SMALL_GRID_CELLS = 1 << 24;
    private static final long MOST_CELLS_PER_ROW = 10_000;

    private final SinkSpec spec;
    private final UUID plan;

    GridPlanner(SinkSpec spec, UUID plan) {
        this.plan = plan;
        this.spec = spec;
    }

    @Override
    public void flatMap(byte[] record, Collector<byte[]> plans)
            throws IOException, InterruptedException {
        KeySummary summary = KeySummary.read(spec.store(), new DataInputDeserializer(record));
        requireDense(summary);
        ZarrLog log = spec.log();
        // A batch job is never restored, so its sink is named after the job.
        String sink = CommittingSink.jobName(plan, getRuntimeContext().getJobInfo().getJobId());
        if (FileTransaction.begin(log, sink).previous().progress(sink).sequence() > 0) {
            // This sink has committed already. Flink runs finished tasks again if another part of
            // their job fails.
            return;
        }
        SinkSpec.Target target = spec.inspect();
        StoreLayout existing = target.layout();
        if (existing != null && summary.rows() == 0) {
            return;
        }
        List<KeyValues> axes =
                existing == null
                        ? inRequestedOrder(summary.keys())
                        : new GridExtension(log, existing).axes(summary.keys());
        KeyCollector.requireFewEnough(spec.path(), spec.store(), KeyValues.heapBytes(axes));
        List<Long> shape = axes.stream().map(axis -> (long) axis.size()).toList();
        if (Limits.product(shape.stream().mapToLong(Long::longValue).toArray())
                > Limits.MAX_CELLS) {
            throw new IOException(
                    spec.path()
                            + ": the grid "
                            + shape
                            + " has more than the limit of 2^60 cells. "
                            + OTHER_MODE);
        }
        Chunking requestedChunking = spec.requested().chunking();
        StoreLayout layout =
                existing != null
                        ? existing.withExtent(new Extent(shape, existing.extent().chunking()))
                        : spec.newLayout(
                                new Extent(
                                        shape,
                                        requestedChunking != null
                                                ? requestedChunking
                                                : defaultChunking(shape, summary)));
        for (TileSet set : layout.tileSets()) {
            set.requireHeap();
        }
        plans.collect(new GridPlan(target.length(), layout, axes).toBytes());
    }

    private List<KeyValues> inRequestedOrder(List<KeyValues> ascending) {
        return IntStream.range(0, ascending.size())
                .mapToObj(
                        axis ->
                                spec.requested()
                                                .descending()
                                                .contains(spec.store().dimensions().get(axis))
                                        ? ascending.get(axis).reversed()
                                        : ascending.get(axis))
                .toList();
    }

    private void requireDense(KeySummary summary) throws IOException {
        long[] lengths = summary.keys().stream().mapToLong(KeyValues::size).toArray();
        long cells = Limits.product(lengths);
        if (cells > SMALL_GRID_CELLS && cells / MOST_CELLS_PER_ROW > summary.rows()) {
            throw new IOException(
                    spec.path()
                            + ": the keys "
                            + spec.store().dimensions()
                            + " are too scattered for a grid: "
                            + summary.rows()
                            + " rows would lie in "
                            + Arrays.toString(lengths)
                            + " cells. "
                            + OTHER_MODE);
        }
    }

    /**
     * Halves the longest side until the chunk is small enough, so that reading along no dimension
     * is slow.
     */
    private Chunking defaultChunking(List<Long> shape, KeySummary summary) {
        long tileBytes = Math.min(SinkSizing.LARGEST_BATCH_BYTES, spec.sizing().totalBytes() / 3);
        long most = spec.mostChunkCells(tileBytes);
        if (summary.rows() > 0 && spec.store().variables().stream().anyMatch(ArraySpec::isText)) {
            most =
                    Math.max(
                            1,
                            Math.min(
                                    most,
                                    SinkSpec.CHUNK_BYTES / (summary.bytes() / summary.rows())));
        }
        long[] chunk = shape.stream().mapToLong(length -> Math.max(1, length)).toArray();
        List<String> names = spec.store().dimensions();
        Map<String, Integer> given = spec.requested().chunkLengths();
        given.forEach((name, length) -> chunk[names.indexOf(name)] = length);
        int[] free =
                IntStream.range(0, chunk.length)
                        .filter(axis -> !given.containsKey(names.get(axis)))
                        .toArray();
        while (Limits.product(chunk) > most
                && IntStream.of(free).anyMatch(axis -> chunk[axis] > 1)) {
            int longest =
                    IntStream.of(free)
                            .boxed()
                            .max(Comparator.comparingLong(axis -> chunk[axis]))
                            .orElseThrow();
            chunk[longest] = (chunk[longest] + 1) / 2;
        }
        // Chunks are longer than a small grid's first dimension, so that later extensions do not
        // make many tiny files.
        while (!given.containsKey(names.get(0)) && Limits.product(chunk) * 8 <= most) {
            chunk[0] *= 2;
        }
        return Chunking.unsharded(LongStream.of(chunk).mapToObj(Math::toIntExact).toList());
    }
}
