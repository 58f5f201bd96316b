package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.ndarray.format.zarr.commit.Staging;
import io.chunkwise.ndarray.format.zarr.commit.StoreFiles;
import io.chunkwise.ndarray.format.zarr.commit.Transaction;
import io.chunkwise.ndarray.format.zarr.write.ArrayLayout;
import io.chunkwise.ndarray.format.zarr.write.ArraySpec;
import io.chunkwise.ndarray.format.zarr.write.Chunking;
import io.chunkwise.ndarray.format.zarr.write.Extent;
import io.chunkwise.ndarray.format.zarr.write.Tile;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.sink.spec.SinkSpec;

import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.util.Collector;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Turns the summary of all rows into a staged {@link GridPlan}, or refuses them before anything is
 * written.
 */
final class GridPlanner extends RichFlatMapFunction<byte[], String> {

    static final String OTHER_MODE =
            "Without a primary key, the rows are appended along one dimension instead.";

    private static final long serialVersionUID = 1L;

    // A grid is absurd if it is large and also nearly empty.
    private static final long SMALL_GRID_CELLS = 1 << 24;
    private static final long MOST_CELLS_PER_ROW = 10_000;

    private final SinkSpec spec;

    GridPlanner(SinkSpec spec) {
        this.spec = spec;
    }

    @Override
    public void flatMap(byte[] record, Collector<String> plans)
            throws IOException, InterruptedException {
        KeySummary summary = KeySummary.read(spec.store(), new DataInputDeserializer(record));
        requireDense(summary);
        StoreFiles files = spec.files();
        long base = Transaction.recover(files, Set.of()).number();
        Extent existing = spec.inspect().extent();
        if (existing != null && summary.rows() == 0) {
            return;
        }
        List<KeyValues> axes =
                existing == null ? summary.keys() : extend(files, existing, summary.keys());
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
        Chunking chunking =
                existing != null
                        ? existing.chunking()
                        : spec.chunking() != null
                                ? spec.chunking()
                                : defaultChunking(shape, summary);
        GridPlan plan =
                new GridPlan(
                        base,
                        existing == null ? 0 : existing.length(),
                        new Extent(shape, chunking),
                        axes);
        plans.collect(
                plan.stage(
                        new Staging(files, spec.run(getRuntimeContext().getJobInfo().getJobId()))));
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

    private List<KeyValues> extend(StoreFiles files, Extent existing, List<KeyValues> keys)
            throws IOException {
        List<KeyValues> axes = new ArrayList<>();
        for (int axis = 0; axis < keys.size(); axis++) {
            KeyValues stored = readCoordinate(files, axis, existing);
            KeyValues added = keys.get(axis);
            if (axis == 0) {
                if (stored.compare(stored.size() - 1, added, 0) >= 0) {
                    throw refusal(
                            "it ends at "
                                    + stored.describe(stored.size() - 1)
                                    + ", and a row has "
                                    + added.describe(0)
                                    + ", which does not come after that");
                }
                stored.addAll(added);
            } else {
                int[] indexes = stored.indexesOf(added);
                for (int i = 0; i < indexes.length; i++) {
                    if (indexes[i] < 0) {
                        throw refusal(
                                "a row has "
                                        + added.describe(i)
                                        + ", which is not on that axis, and only the first dimension can grow");
                    }
                }
            }
            axes.add(stored);
        }
        KeyCollector.requireFewEnough(spec, axes);
        return axes;
    }

    private KeyValues readCoordinate(StoreFiles files, int axis, Extent existing)
            throws IOException {
        ArrayLayout layout = spec.store().coordinate(axis, existing);
        KeyValues values = new KeyValues(layout.spec());
        long length = existing.shape().get(axis);
        for (long position = 0; values.size() < length; position++) {
            List<String> key = List.of(layout.key(spec.store().version(), position));
            try (Tile tile =
                    Tile.load(files, List.of(layout.spec()), layout.chunking(), key, true)) {
                values.addCells(
                        tile.buffers().get(0),
                        (int) Math.min(layout.chunking().tileCells(), length - values.size()));
            }
        }
        if (!values.isAscending()) {
            throw refusal("its coordinate '" + layout.spec().name() + "' does not ascend");
        }
        return values;
    }

    /** Cuts the longest side until the chunk is small enough, so that no kind of query is slow. */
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
        while (Limits.product(chunk) > most) {
            int longest =
                    IntStream.range(0, chunk.length)
                            .boxed()
                            .max(Comparator.comparingLong(axis -> chunk[axis]))
                            .orElseThrow();
            chunk[longest] = (chunk[longest] + 1) / 2;
        }
        // A grid that starts small must not grow in tiny files for ever.
        while (Limits.product(chunk) * 8 <= most) {
            chunk[0] *= 2;
        }
        return Chunking.unsharded(LongStream.of(chunk).mapToObj(Math::toIntExact).toList());
    }

    private IOException refusal(String reason) {
        return new IOException(
                spec.path()
                        + ": the grid cannot be extended: "
                        + reason
                        + ". Nothing was changed.");
    }
}
