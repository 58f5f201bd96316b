package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.sink.zarr.SinkSpec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.StreamExchangeMode;
import org.apache.flink.streaming.runtime.partitioner.RebalancePartitioner;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.VarBinaryType;

import java.util.UUID;

/**
 * The steps from rows to staged chunks. No row has a place until all keys are known, so the rows
 * wait in Flink's shuffle, packed, and are then sent to their tile's writer.
 *
 * <pre>
 * rows - pack -+- collect keys - plan -+
 *              +---------------------- scatter - assemble
 * </pre>
 *
 * <p>A {@link BlockInput} needs no shuffle, since its writers read the blocks themselves.
 *
 * <pre>
 * survey keys - plan - write groups
 * </pre>
 */
@Internal
public final class GridTopology {

    private static final TypeInformation<byte[]> BYTES =
            PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;

    private GridTopology() {}

    /** Returns the rows that a {@link BatchForwarder} expects. */
    public static DataStream<RowData> stage(
            DataStream<RowData> rows, SinkSpec spec, UUID planId, int writers) {
        DataStream<byte[]> packed = rows.transform("Pack rows", BYTES, new GridPacker(spec));
        packed.getTransformation()
                .setParallelism(
                        rows.getParallelism(), rows.getTransformation().isParallelismConfigured());
        // Two consumers of one parallelism share one shuffle file, and its network buffers.
        DataStream<byte[]> packs =
                new DataStream<>(
                        rows.getExecutionEnvironment(),
                        new PartitionTransformation<>(
                                packed.getTransformation(),
                                new RebalancePartitioner<>(),
                                StreamExchangeMode.BATCH));
        DataStream<byte[]> plan =
                plan(
                        packs.transform("Collect keys", BYTES, new KeyCollector(spec))
                                .setParallelism(writers),
                        spec,
                        planId);
        TypeInformation<Tuple2<Integer, byte[]>> tileParts = Types.TUPLE(Types.INT, BYTES);
        return plan.broadcast()
                .connect(packs)
                .transform("Scatter cells", tileParts, new PackScatter(spec, writers))
                .setParallelism(writers)
                .partitionCustom((writer, count) -> writer, tilePart -> tilePart.f0)
                .transform("Write chunks", stagedBatches(), new TileAssembler(spec))
                .setParallelism(writers);
    }

    /**
     * Builds the steps for a query that the sink runs itself, and returns the rows that a {@link
     * BatchForwarder} expects.
     *
     * @param start a stream of one row from one task, which only starts the work
     */
    public static DataStream<RowData> stage(
            DataStream<RowData> start, BlockInput input, UUID planId, int writers) {
        boolean readsValues = input.condition() != null;
        DataStream<byte[]> keys =
                (readsValues ? start.broadcast() : start)
                        .transform("Survey keys", BYTES, new KeySurvey(input))
                        .setParallelism(readsValues ? writers : 1);
        TypeInformation<Tuple2<Long, byte[]>> plans = Types.TUPLE(Types.LONG, BYTES);
        return plan(keys, input.sink(), planId)
                .transform(
                        "Share memory",
                        plans,
                        new TileGroupWriter.MemoryShare(
                                input.sink().sizing().totalBytes(), writers))
                .setParallelism(1)
                .broadcast()
                .transform("Write chunks from blocks", stagedBatches(), new TileGroupWriter(input))
                .setParallelism(writers);
    }

    private static DataStream<byte[]> plan(
            DataStream<byte[]> summaries, SinkSpec spec, UUID planId) {
        return summaries
                .transform("Merge keys", BYTES, new KeyCollector(spec))
                .setParallelism(1)
                .flatMap(new GridPlanner(spec, planId), BYTES)
                .name("Plan grid")
                .setParallelism(1);
    }

    private static TypeInformation<RowData> stagedBatches() {
        return InternalTypeInfo.ofFields(new VarBinaryType(VarBinaryType.MAX_LENGTH));
    }
}
