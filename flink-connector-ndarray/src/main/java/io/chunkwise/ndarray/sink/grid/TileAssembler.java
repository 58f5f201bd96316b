package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.ndarray.sink.commit.StagedBatch;
import io.chunkwise.ndarray.sink.spec.SinkSpec;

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

/**
 * Receives all fragments of its tiles, one tile after another, and hands them to a {@link
 * TileWriter}. At the end it emits one row, which holds the serialized {@link StagedBatch}.
 */
final class TileAssembler extends AbstractStreamOperator<RowData>
        implements OneInputStreamOperator<Tuple2<Long, byte[]>, RowData>, BoundedOneInput {

    private static final long serialVersionUID = 1L;

    private final SinkSpec spec;
    private transient @Nullable TileWriter writer;

    TileAssembler(SinkSpec spec) {
        this.spec = spec;
    }

    @Override
    public void processElement(StreamRecord<Tuple2<Long, byte[]>> record)
            throws IOException, InterruptedException {
        DataInputDeserializer fragment = new DataInputDeserializer(record.getValue().f1);
        String planName = fragment.readUTF();
        if (writer == null) {
            ByteBudget budget =
                    spec.sizing()
                            .newWriterBudget(
                                    getRuntimeContext()
                                            .getTaskInfo()
                                            .getNumberOfParallelSubtasks());
            budget.registerMetrics(getMetricGroup());
            writer =
                    new TileWriter(
                            spec,
                            GridPlan.load(spec, planName),
                            spec.run(getRuntimeContext().getJobInfo().getJobId()),
                            budget);
        }
        if (record.getValue().f0 == BlockScatter.COORDINATES) {
            writer.writeCoordinates();
        } else {
            writer.add(record.getValue().f0, fragment);
        }
    }

    @Override
    public void endInput() throws IOException, InterruptedException {
        if (writer != null) {
            Object batch = StagedBatch.SERIALIZER.serialize(writer.finish());
            output.collect(new StreamRecord<>(GenericRowData.of(batch)));
        }
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(writer, super::close);
    }
}
