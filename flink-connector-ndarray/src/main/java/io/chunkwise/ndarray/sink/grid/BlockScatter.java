package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.format.zarr.write.Tile;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.sink.spec.SinkSpec;

import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedMultiInput;
import org.apache.flink.streaming.api.operators.InputSelectable;
import org.apache.flink.streaming.api.operators.InputSelection;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;

/**
 * Reads the plan's name, and then cuts blocks into fragments, each with the number of its tile.
 *
 * <p>A fragment is the plan's name and then segments. A segment is evenly spaced cells of the tile:
 * the first one's offset, the stride, the count, and their values.
 */
final class BlockScatter extends AbstractStreamOperator<Tuple2<Long, byte[]>>
        implements TwoInputStreamOperator<String, byte[], Tuple2<Long, byte[]>>,
                InputSelectable,
                BoundedMultiInput {

    /** The number on the one empty fragment that tells its receiver to write the coordinates. */
    static final long COORDINATES = -1;

    private static final long serialVersionUID = 1L;
    private static final int BUFFER_BYTES = 8 << 20;
    private static final int FRAGMENT_BYTES = 1 << 20;
    private static final int FRAGMENT_OVERHEAD = 256;

    private final SinkSpec spec;
    private transient boolean planned;
    private transient @Nullable Cutter cutter;

    BlockScatter(SinkSpec spec) {
        this.spec = spec;
    }

    @Override
    public InputSelection nextSelection() {
        return planned ? InputSelection.SECOND : InputSelection.FIRST;
    }

    @Override
    public void processElement1(StreamRecord<String> planName) throws IOException {
        cutter = new Cutter(planName.getValue());
        if (getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0) {
            emit(COORDINATES, cutter.newFragment());
        }
    }

    @Override
    public void processElement2(StreamRecord<byte[]> block) throws IOException {
        requireNonNull(cutter).cut(new DataInputDeserializer(block.getValue()));
    }

    @Override
    public void endInput(int input) {
        planned = true;
        if (cutter != null) {
            cutter.flush();
        }
    }

    private void emit(long tile, DataOutputSerializer fragment) {
        output.collect(new StreamRecord<>(Tuple2.of(tile, fragment.getCopyOfBuffer())));
    }

    private final class Cutter {

        private final String planName;
        private final GridPlan plan;
        private final int[] tileShape;
        private final int[] cellStrides;
        private final long[] tileStrides;
        private final Map<Long, DataOutputSerializer> fragments = new HashMap<>();
        private long bufferedBytes;

        Cutter(String planName) throws IOException {
            this.planName = planName;
            this.plan = GridPlan.load(spec, planName);
            this.tileShape =
                    plan.extent().chunking().tile().stream().mapToInt(Integer::intValue).toArray();
            this.cellStrides = Cells.packedStrides(tileShape, 1);
            this.tileStrides = new long[tileShape.length];
            long stride = 1;
            for (int axis = tileShape.length - 1; axis >= 0; axis--) {
                tileStrides[axis] = stride;
                stride *= plan.extent().tiles(axis);
            }
        }

        void cut(DataInputDeserializer block) throws IOException {
            KeySummary summary = KeySummary.read(spec.store(), block);
            int[][] indexes = new int[tileShape.length][];
            Arrays.setAll(
                    indexes, axis -> plan.axes().get(axis).indexesOf(summary.keys().get(axis)));
            checkState(
                    Stream.of(indexes).flatMapToInt(IntStream::of).allMatch(index -> index >= 0),
                    "A row has a key that the plan lacks.");
            int rows = (int) summary.rows();
            try (Tile values = Tile.allocate(spec.store().variables(), rows)) {
                values.read(0, rows, block);
                int[] ids = new int[tileShape.length];
                int row = 0;
                while (row < rows) {
                    for (int axis = 0; axis < ids.length; axis++) {
                        ids[axis] = block.readInt();
                    }
                    int axis = block.readByte();
                    int length = block.readInt();
                    cutRun(indexes, ids, axis, values, row, length);
                    row += length;
                }
            }
        }

        private void cutRun(
                int[][] indexes, int[] ids, int along, Tile values, int firstRow, int length)
                throws IOException {
            long firstTile = 0;
            int firstCell = 0;
            for (int axis = 0; axis < ids.length; axis++) {
                if (axis != along) {
                    int index = indexes[axis][ids[axis]];
                    firstTile += index / tileShape[axis] * tileStrides[axis];
                    firstCell += index % tileShape[axis] * cellStrides[axis];
                }
            }
            int[] line = indexes[along];
            int side = tileShape[along];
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
                append(
                        firstTile + low / side * tileStrides[along],
                        firstCell + (line[start] - low) * cellStrides[along],
                        next - start > 1 ? step * cellStrides[along] : 1,
                        values,
                        firstRow + start - ids[along],
                        next - start);
                start = next;
            }
        }

        private void append(long tile, int cell, int stride, Tile values, int row, int count)
                throws IOException {
            DataOutputSerializer fragment = fragments.get(tile);
            if (fragment == null) {
                fragment = newFragment();
                fragments.put(tile, fragment);
                bufferedBytes += FRAGMENT_OVERHEAD;
            }
            int before = fragment.length();
            fragment.writeInt(cell);
            fragment.writeInt(stride);
            fragment.writeInt(count);
            values.write(row, count, fragment);
            bufferedBytes += fragment.length() - before;
            // A record must fit in the sorter's memory many times.
            if (fragment.length() >= FRAGMENT_BYTES) {
                emit(tile, fragment);
                fragments.remove(tile);
                bufferedBytes -= fragment.length();
            } else if (bufferedBytes >= BUFFER_BYTES) {
                flush();
            }
        }

        DataOutputSerializer newFragment() throws IOException {
            DataOutputSerializer fragment = new DataOutputSerializer(128);
            fragment.writeUTF(planName);
            return fragment;
        }

        void flush() {
            fragments.forEach(BlockScatter.this::emit);
            fragments.clear();
            bufferedBytes = 0;
        }
    }
}
