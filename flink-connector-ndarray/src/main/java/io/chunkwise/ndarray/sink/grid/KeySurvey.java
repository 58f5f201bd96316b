package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Operation;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.expression.vector.VectorRow;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;

import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Emits the {@link KeySummary}s of a {@link BlockInput}, as the {@link GridPacker} does for rows. A
 * grid has only the keys that some row has, so a condition on values is evaluated here to find
 * those keys. Blocks that could add no key are not read.
 */
final class KeySurvey extends AbstractStreamOperator<byte[]>
        implements OneInputStreamOperator<RowData, byte[]> {

    private static final long serialVersionUID = 1L;

    /** How many blocks are read together, although the first may make the others needless. */
    private static final int BLOCKS_AT_ONCE = 4;

    private final BlockInput input;

    KeySurvey(BlockInput input) {
        this.input = input;
    }

    /** The one record only starts the work. */
    @Override
    public void processElement(StreamRecord<RowData> start) throws IOException {
        Expression condition = input.condition();
        if (condition == null) {
            for (ScanPart part : input.parts()) {
                emit(part, part.keys().stream().map(key -> all(key.indexes().length)).toList());
            }
            return;
        }
        TaskInfo task = getRuntimeContext().getTaskInfo();
        try (SpillFolder scratch =
                        SpillFolder.of(
                                getContainingTask()
                                        .getEnvironment()
                                        .getTaskManagerInfo()
                                        .getConfiguration(),
                                task.getIndexOfThisSubtask());
                ScanPartReader reader =
                        new ScanPartReader(
                                input,
                                input.scanComputing(
                                        List.of(
                                                Expression.Call.test(
                                                        Operation.IS_TRUE, condition))),
                                getUserCodeClassloader(),
                                scratch)) {
            long number = 0;
            for (ScanPart part : input.parts()) {
                List<BitSet> found =
                        part.keys().stream()
                                .map(
                                        key ->
                                                key.isAggregatedAway()
                                                        ? all(key.indexes().length)
                                                        : new BitSet())
                                .toList();
                List<Box> blocks = new ArrayList<>();
                for (Iterator<Box> all = part.blocks(part.whole()).iterator(); all.hasNext(); ) {
                    Box block = all.next();
                    if (number++ % task.getNumberOfParallelSubtasks()
                                    == task.getIndexOfThisSubtask()
                            && couldAddKey(block, found)) {
                        blocks.add(block);
                    }
                    if (blocks.size() == BLOCKS_AT_ONCE || (!all.hasNext() && !blocks.isEmpty())) {
                        reader.read(
                                part,
                                blocks,
                                read -> new Marker(read, part.strides(read, 1), found));
                        blocks = new ArrayList<>();
                    }
                }
                emit(part, found);
            }
            reader.confirmReads();
        }
    }

    private void emit(ScanPart part, List<BitSet> found) throws IOException {
        List<KeyValues> keys = new ArrayList<>();
        for (ArraySpec coordinate : input.sink().store().coordinates()) {
            keys.add(part.keys().get(keys.size()).read(coordinate).select(found.get(keys.size())));
        }
        // The rows that satisfy the condition are not counted. The number of cells serves instead,
        // since a dataset's keys are never too scattered for a grid.
        long cells = Limits.product(keys.stream().mapToLong(KeyValues::size).toArray());
        DataOutputSerializer out = new DataOutputSerializer(1 << 12);
        new KeySummary(cells, Limits.product(cells, input.sink().store().cellBytes()), keys)
                .write(out);
        output.collect(new StreamRecord<>(out.getCopyOfBuffer()));
    }

    private static boolean couldAddKey(Box block, List<BitSet> found) {
        return IntStream.range(0, block.rank())
                .anyMatch(
                        axis ->
                                found.get(axis).nextClearBit((int) block.axis(axis).first())
                                        < block.axis(axis).end());
    }

    private static BitSet all(int count) {
        BitSet all = new BitSet();
        all.set(0, count);
        return all;
    }

    /** Marks the keys of a block's cells that satisfy the condition. */
    private static final class Marker implements ScanPartReader.BlockValues {

        private final Box block;
        private final int[] strides;
        private final List<BitSet> found;
        private final BitSet rows = new BitSet();

        Marker(Box block, int[] strides, List<BitSet> found) {
            this.block = block;
            this.strides = strides;
            this.found = found;
        }

        @Override
        public void add(VectorRow values, int first) {
            Vector truths = values.vector(0);
            for (int i = 0; i < truths.size; i++) {
                if (truths.longs[i] != 0) {
                    rows.set(first + i);
                }
            }
        }

        @Override
        public void finish() {
            for (int axis = 0; axis < strides.length; axis++) {
                int start = (int) block.axis(axis).first();
                int length = (int) block.axis(axis).size();
                int stride = length == 1 ? (int) block.size() : strides[axis];
                BitSet keys = found.get(axis);
                // The cells up to the next multiple of the stride have the same key.
                for (int cell = rows.nextSetBit(0);
                        cell >= 0 && keys.nextClearBit(start) < start + length;
                        cell = rows.nextSetBit((cell / stride + 1) * stride)) {
                    keys.set(start + cell / stride % length);
                }
            }
        }
    }
}
