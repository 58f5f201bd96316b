package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;
import io.chunkwise.ndarray.sink.zarr.SinkSpec;
import io.chunkwise.ndarray.sink.zarr.Tile;

import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedMultiInput;
import org.apache.flink.streaming.api.operators.InputSelectable;
import org.apache.flink.streaming.api.operators.InputSelection;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.function.ThrowingConsumer;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * Reads the {@link GridPlan}, and then cuts packs of rows into {@link TilePart}s. Each tile part is
 * emitted with the index of its tile's writer. Its bytes start with a sort key: the index of its
 * {@link TileGrid}, and the number of its tile.
 */
final class PackScatter extends AbstractStreamOperator<Tuple2<Integer, byte[]>>
        implements TwoInputStreamOperator<byte[], byte[], Tuple2<Integer, byte[]>>,
                InputSelectable,
                BoundedMultiInput {

    /** The grid index in the sort key of the one record that gives a writer the plan. */
    static final int PLAN = -1;

    private static final long serialVersionUID = 1L;
    private static final int BUFFER_BYTES = 8 << 20;
    private static final int TILE_PART_BYTES = 1 << 20;
    private static final int OVERHEAD_PER_VARIABLE = 192;

    private final SinkSpec spec;
    private final int writers;

    private transient boolean planned;
    private transient @Nullable Routing routing;

    private record Routing(List<KeyLookup> axes, List<Cutter> cutters) {}

    PackScatter(SinkSpec spec, int writers) {
        this.spec = spec;
        this.writers = writers;
    }

    @Override
    public InputSelection nextSelection() {
        return planned ? InputSelection.SECOND : InputSelection.FIRST;
    }

    @Override
    public void processElement1(StreamRecord<byte[]> record) throws IOException {
        GridPlan plan = GridPlan.read(spec, new DataInputDeserializer(record.getValue()));
        List<TileGrid> grids = plan.tileGrids();
        routing =
                new Routing(
                        plan.axes().stream().map(KeyLookup::new).toList(),
                        IntStream.range(0, grids.size())
                                .mapToObj(
                                        i ->
                                                new Cutter(
                                                        i,
                                                        grids.get(i),
                                                        BUFFER_BYTES / grids.size()))
                                .toList());
        if (getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0) {
            for (int writer = 0; writer < writers; writer++) {
                emit(PLAN, writer, out -> out.write(record.getValue()));
            }
            for (Cutter cutter : routing.cutters()) {
                cutter.callForTilesThatMustExist();
            }
        }
    }

    @Override
    public void processElement2(StreamRecord<byte[]> record) throws IOException {
        Routing places = routing;
        if (places == null) {
            return;
        }
        DataInputDeserializer pack = new DataInputDeserializer(record.getValue());
        KeySummary summary = KeySummary.read(spec.store(), pack);
        int[][] indexes = new int[places.axes().size()][];
        Arrays.setAll(indexes, axis -> places.axes().get(axis).indexesOf(summary.keys().get(axis)));
        checkState(
                Stream.of(indexes).flatMapToInt(IntStream::of).allMatch(index -> index >= 0),
                "A row has a key that the plan lacks.");
        try (Tile values =
                        ShuffleCompression.read(
                                spec.store().variables(), (int) summary.rows(), pack);
                Bytes stretches = ShuffleCompression.read(pack)) {
            for (Cutter cutter : places.cutters()) {
                cutter.cut(indexes, stretches.buffer().order(ByteOrder.BIG_ENDIAN), values);
            }
        }
    }

    @Override
    public void endInput(int input) throws IOException {
        planned = true;
        if (routing != null) {
            for (Cutter cutter : routing.cutters()) {
                cutter.flush();
            }
        }
    }

    private void emit(int grid, long tile, ThrowingConsumer<DataOutputView, IOException> content)
            throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(1 << 10);
        out.writeInt(grid);
        out.writeLong(tile);
        content.accept(out);
        output.collect(
                new StreamRecord<>(Tuple2.of((int) (tile % writers), out.getCopyOfBuffer())));
    }

    /** Gathers the tile parts of one grid of tiles. */
    private final class Cutter {

        private final int number;
        private final TileGrid grid;
        private final List<ArraySpec> variables;
        private final int mostBytes;
        private final Map<Long, TilePart> tileParts = new HashMap<>();
        private long bufferedBytes;

        Cutter(int number, TileGrid grid, int mostBytes) {
            this.number = number;
            this.grid = grid;
            this.variables = grid.set().variables();
            this.mostBytes = mostBytes;
        }

        /**
         * Sends an empty tile part for each new tile that cannot be omitted. The writer then writes
         * even a tile without rows, or fails if there is no fill value.
         */
        void callForTilesThatMustExist() throws IOException {
            if (!grid.set().canOmitTiles()) {
                for (var tiles = grid.newTiles().iterator(); tiles.hasNext(); ) {
                    emit(number, tiles.nextLong(), new TilePart(variables)::write);
                }
            }
        }

        /** See {@link GridPacker} for the stretches. */
        void cut(int[][] indexes, ByteBuffer stretches, Tile pack) throws IOException {
            Tile values = pack.select(variables);
            int[] ids = new int[indexes.length];
            for (int row = 0; stretches.hasRemaining(); ) {
                for (int axis = 0; axis < ids.length; axis++) {
                    ids[axis] = stretches.getInt();
                }
                int along = stretches.getInt();
                int length = stretches.getInt();
                cutStretch(indexes, ids, along, values, row, length);
                row += length;
            }
        }

        void flush() throws IOException {
            for (Map.Entry<Long, TilePart> tilePart : tileParts.entrySet()) {
                emit(number, tilePart.getKey(), tilePart.getValue()::write);
            }
            tileParts.clear();
            bufferedBytes = 0;
        }

        private void cutStretch(
                int[][] indexes, int[] ids, int along, Tile values, int firstRow, int length)
                throws IOException {
            long firstTile = 0;
            int firstCell = 0;
            for (int axis = 0; axis < ids.length; axis++) {
                if (axis != along) {
                    firstTile += grid.tileOffset(axis, indexes[axis][ids[axis]]);
                    firstCell += grid.cellOffset(axis, indexes[axis][ids[axis]]);
                }
            }
            int[] line = indexes[along];
            int side = grid.side(along);
            int start = ids[along];
            int end = start + length;
            while (start < end) {
                int low = line[start] / side * side;
                int step = start + 1 < end ? line[start + 1] - line[start] : 1;
                int next = start + 1;
                while (next < end
                        && line[next] - line[next - 1] == step
                        && line[next] >= low
                        && line[next] - low < side) {
                    next++;
                }
                add(
                        firstTile + grid.tileOffset(along, low),
                        firstCell + grid.cellOffset(along, line[start]),
                        next - start > 1 ? step * grid.cellStride(along) : 1,
                        next - start,
                        values,
                        firstRow + start - ids[along]);
                start = next;
            }
        }

        private void add(long tile, int cell, int stride, int count, Tile values, int row)
                throws IOException {
            TilePart tilePart = tileParts.get(tile);
            if (tilePart == null) {
                tilePart = new TilePart(variables);
                tileParts.put(tile, tilePart);
                bufferedBytes += (long) OVERHEAD_PER_VARIABLE * variables.size();
            }
            int before = tilePart.bytes();
            tilePart.add(cell, stride, count, values, row);
            bufferedBytes += tilePart.bytes() - before;
            // Flink's sorter needs room for many records, so each must be far smaller than its
            // memory.
            if (tilePart.bytes() >= TILE_PART_BYTES) {
                emit(number, tile, tilePart::write);
                tileParts.remove(tile);
                bufferedBytes -= tilePart.bytes();
            } else if (bufferedBytes >= mostBytes) {
                flush();
            }
        }
    }
}
