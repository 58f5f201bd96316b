package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.ExternalSort;
import io.chunkwise.core.merge.LoserTree;
import io.chunkwise.core.merge.RecordCursor;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.ndarray.sink.zarr.SinkSpec;
import io.chunkwise.ndarray.sink.zarr.StagedBatch;

import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.IOUtils;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.ByteBuffer;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;

/**
 * Sorts the parts of its tiles, spilling what its budget cannot hold, and hands them to a {@link
 * TileWriter}. At the end it emits one row, which holds the serialized {@link StagedBatch}.
 */
final class TileAssembler extends AbstractStreamOperator<RowData>
        implements OneInputStreamOperator<Tuple2<Integer, byte[]>, RowData>, BoundedOneInput {

    private static final long serialVersionUID = 1L;

    private final SinkSpec spec;

    private transient @Nullable TilePartSorter sorter;
    private transient @Nullable GridPlan plan;

    private record TilePartSorter(ByteBudget budget, SpillFolder spills, ExternalSort tileParts) {}

    TileAssembler(SinkSpec spec) {
        this.spec = spec;
    }

    @Override
    public void open() {
        TaskInfo task = getRuntimeContext().getTaskInfo();
        ByteBudget budget = spec.sizing().newWriterBudget(task.getNumberOfParallelSubtasks());
        budget.registerMetrics(getMetricGroup());
        SpillFolder spills =
                SpillFolder.of(
                        getContainingTask()
                                .getEnvironment()
                                .getTaskManagerInfo()
                                .getConfiguration(),
                        task.getIndexOfThisSubtask());
        sorter = new TilePartSorter(budget, spills, new ExternalSort(budget, spills));
    }

    @Override
    public void processElement(StreamRecord<Tuple2<Integer, byte[]>> record) throws IOException {
        byte[] bytes = record.getValue().f1;
        int length = bytes.length - TilePart.KEY_BYTES;
        if (ByteBuffer.wrap(bytes).getInt() == PackScatter.PLAN) {
            plan =
                    GridPlan.read(
                            spec, new DataInputDeserializer(bytes, TilePart.KEY_BYTES, length));
        } else {
            requireNonNull(sorter)
                    .tileParts()
                    .add(bytes, TilePart.KEY_BYTES, bytes, TilePart.KEY_BYTES, length);
        }
    }

    @Override
    public void endInput() throws IOException, InterruptedException {
        TilePartSorter sorted = requireNonNull(sorter);
        LoserTree<RecordCursor> tileParts = sorted.tileParts().sorted();
        RecordCursor next = tileParts.next();
        if (plan == null) {
            checkState(next == null, "A writer has cells but no plan.");
            return;
        }

        try (TileWriter writer = new TileWriter(spec, plan, sorted.budget())) {
            if (getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0) {
                writer.writeCoordinates();
            }
            for (; next != null; next = tileParts.next()) {
                ByteBuffer key = ByteBuffer.wrap(next.array(), next.keyOffset(), next.keyLength());
                writer.add(
                        key.getInt(),
                        key.getLong(),
                        new DataInputDeserializer(
                                next.array(), next.valueOffset(), next.valueLength()));
            }
            Object batch = StagedBatch.SERIALIZER.serialize(writer.finish());
            output.collect(new StreamRecord<>(GenericRowData.of(batch)));
        }
    }

    @Override
    public void close() throws Exception {
        if (sorter != null) {
            IOUtils.closeAll(sorter.tileParts(), sorter.spills());
        }
        super.close();
    }
}
